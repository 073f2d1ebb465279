`timescale 1ns/1ps
module tb_case #(parameter OVERRIDE = 0, parameter STABLE = 4, parameter LONG = 12);
  reg finished = 0;
  reg clk = 0;
  reg rst_n = 0;
  reg btn_n = 0;
  wire held;
  wire short_press;
  wire long_press;
  integer seed = 87122, bad = 0;

  if (OVERRIDE) begin : g_override
    button_events #(.STABLE(STABLE), .LONG(LONG)) dut (
      .clk(clk), .rst_n(rst_n), .btn_n(btn_n), .held(held),
      .short_press(short_press), .long_press(long_press));
  end else begin : g_default
    button_events dut (
      .clk(clk), .rst_n(rst_n), .btn_n(btn_n), .held(held),
      .short_press(short_press), .long_press(long_press));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [STABLE+1:0] pressed;
  reg down, brief, lengthy;
  integer now = 0, since, left = 0;
  task model_reset;
    pressed = 0; down = 0; brief = 0; lengthy = 0;
  endtask
  task model_clock;
    now++;
    pressed = {pressed, !btn_n};
    lengthy = down && now - since == LONG;
    brief = 0;
    if (down && pressed[STABLE+1:2] == 0) begin down = 0; brief = now - since < LONG; end
    else if (!down && &pressed[STABLE+1:2]) begin down = 1; since = now; end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_held;
  reg want_short_press;
  reg want_long_press;
  task check;
    want_held = down;
    compare("held", held, want_held);
    want_short_press = brief;
    compare("short_press", short_press, want_short_press);
    want_long_press = lengthy;
    compare("long_press", long_press, want_long_press);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_n) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (!rst_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_n = 1;
    tick(300);
    for (int len = LONG - 2; len <= LONG + 1; len++) begin
      btn_n = 1; tick(STABLE + 3); btn_n = 0; tick(len);
    end
    for (int n = 0; n < 2000; n++) begin
      rst_n = pick(300) != 0;
      if (left == 0) begin btn_n = !btn_n; left = 1 + pick(chance(50) ? STABLE : LONG + 4); end
      left--;
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .STABLE(2), .LONG(5)) c1 ();
  initial begin
    wait (c0.finished && c1.finished);
    $display("All checks passed");
    $finish;
  end
endmodule
