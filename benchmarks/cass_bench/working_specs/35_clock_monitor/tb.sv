`timescale 1ns/1ps
module tb_case #(parameter OVERRIDE = 0, parameter WINDOW = 16);
  reg finished = 0;
  reg clk_ref = 0;
  reg rst_ref_n = 0;
  reg toggle_in = 0;
  reg lost_clr = 0;
  reg [7:0] min_count = 0;
  reg [7:0] max_count = 0;
  wire [7:0] measured;
  wire locked;
  wire lost;
  integer seed = 277178, bad = 0;

  if (OVERRIDE) begin : g_override
    freq_monitor #(.WINDOW(WINDOW)) dut (
      .clk_ref(clk_ref), .rst_ref_n(rst_ref_n), .toggle_in(toggle_in), .lost_clr(lost_clr),
      .min_count(min_count), .max_count(max_count), .measured(measured), .locked(locked),
      .lost(lost));
  end else begin : g_default
    freq_monitor dut (
      .clk_ref(clk_ref), .rst_ref_n(rst_ref_n), .toggle_in(toggle_in), .lost_clr(lost_clr),
      .min_count(min_count), .max_count(max_count), .measured(measured), .locked(locked),
      .lost(lost));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [WINDOW:0] trace;
  reg [2:0] verdicts;
  reg dropped;
  integer edges, flips;
  task model_reset;
    trace = 0; verdicts = 0; dropped = 0; edges = 0; flips = 0;
  endtask
  task model_clock;
    trace = {trace, toggle_in}; edges++;
    if (lost_clr) dropped = 0;
    if (edges % WINDOW == 0) begin
      flips = 0;
      for (int i = 0; i < WINDOW; i++) if (trace[i] != trace[i+1]) flips++;
      if (flips < min_count || flips > max_count) begin dropped = dropped || &verdicts; verdicts = 0; end
      else verdicts = {verdicts, 1'b1};
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_measured;
  reg want_locked;
  reg want_lost;
  task check;
    want_measured = flips;
    compare("measured", measured, want_measured);
    want_locked = &verdicts;
    compare("locked", locked, want_locked);
    want_lost = dropped;
    compare("lost", lost, want_lost);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_ref_n) model_reset;
      #3 if (started) check;
      #1 clk_ref = 1;
      if (!rst_ref_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk_ref = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_ref_n = 1;
    min_count = WINDOW; max_count = WINDOW;
    repeat (5 * WINDOW) begin toggle_in = !toggle_in; tick(1); end
    lost_clr = 1; tick(WINDOW); lost_clr = 0; tick(3);
    for (int n = 0; n < 2000; n++) begin
      rst_ref_n = pick(400) != 0;
      toggle_in = chance(50); lost_clr = chance(25); min_count = WINDOW / 2 - 1 - pick(3); max_count = WINDOW / 2 + 1 + pick(4);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .WINDOW(9)) c1 ();
  initial begin
    wait (c0.finished && c1.finished);
    if (c0.bad + c1.bad == 0) $display("PASS");
    $finish;
  end
endmodule
