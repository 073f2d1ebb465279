`timescale 1ns/1ps
module tb_case #(parameter OVERRIDE = 0, parameter Width = 8);
  reg finished = 0;
  reg clk_i = 0;
  reg rst_ni = 0;
  reg set_i = 0;
  reg cancel_i = 0;
  reg [Width-1:0] now_i = 0;
  reg [Width-1:0] when_i = 0;
  wire armed_o;
  wire ring_o;
  integer seed = 316773, bad = 0;

  if (OVERRIDE) begin : g_override
    deadline_alarm #(.Width(Width)) dut (
      .clk_i(clk_i), .rst_ni(rst_ni), .set_i(set_i), .cancel_i(cancel_i),
      .now_i(now_i), .when_i(when_i), .armed_o(armed_o), .ring_o(ring_o));
  end else begin : g_default
    deadline_alarm dut (
      .clk_i(clk_i), .rst_ni(rst_ni), .set_i(set_i), .cancel_i(cancel_i),
      .now_i(now_i), .when_i(when_i), .armed_o(armed_o), .ring_o(ring_o));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  localparam SPAN = 2 ** Width;
  integer due;  // -1 when disarmed
  reg rang;
  task model_reset;
    due = -1; rang = 0;
  endtask
  task model_clock;
    rang = 0;
    if (set_i) due = when_i;
    else if (cancel_i) due = -1;
    else if (due >= 0 && (now_i + SPAN - due) % SPAN < SPAN / 2) begin rang = 1; due = -1; end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_armed_o;
  reg want_ring_o;
  task check;
    want_armed_o = due >= 0;
    compare("armed_o", armed_o, want_armed_o);
    want_ring_o = rang;
    compare("ring_o", ring_o, want_ring_o);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_ni) model_reset;
      #3 if (started) check;
      #1 clk_i = 1;
      if (!rst_ni) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk_i = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_ni = 1;
    set_i = 1; when_i = 5; tick(1); set_i = 0; when_i = 0;
    // A strobe that spans only the falling edge does not move the deadline.
    fork tick(1); begin #6 set_i = 1; #4 set_i = 0; end join
    tick(2); now_i = 5; tick(2);
    for (int n = 0; n < 900; n++) begin
      rst_ni = pick(100) != 0;
      set_i = chance(20); cancel_i = chance(8); when_i = $random(seed);
      case (pick(4))
        0: now_i = due + SPAN / 2 - 1 + pick(3);
        1: now_i = $random(seed);
        default: now_i = due + 1 - pick(6);
      endcase
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .Width(5)) c1 ();
  tb_case #(.OVERRIDE(1), .Width(16)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    if (c0.bad + c1.bad + c2.bad == 0) $display("PASS");
    $finish;
  end
endmodule
