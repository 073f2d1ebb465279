`timescale 1ns/1ps
module tb;
  reg i_clk = 0;
  reg i_rst = 1;
  reg i_update = 0;
  reg [7:0] i_goal = 0;
  reg [3:0] i_rise = 0;
  reg [3:0] i_fall = 0;
  wire [7:0] o_level;
  wire o_there;
  integer seed = 245502, bad = 0;

  slew_limit dut (
    .i_clk(i_clk), .i_rst(i_rst), .i_update(i_update), .i_goal(i_goal),
    .i_rise(i_rise), .i_fall(i_fall), .o_level(o_level), .o_there(o_there));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer level;
  task model_reset;
    level = 128;
  endtask
  task model_clock;
    if (i_update) begin
      repeat (i_rise) if (level < i_goal) level++;
      repeat (i_fall) if (level > i_goal) level--;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $display("FAIL at %0t: %0s expected 0x%0h actual 0x%0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_o_level;
  reg want_o_there;
  task check;
    want_o_level = level;
    compare("o_level", o_level, want_o_level);
    want_o_there = level == i_goal;
    compare("o_there", o_there, want_o_there);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 i_clk = 1;
      if (i_rst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 i_clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    i_rst = 0;
    i_update = 1; i_rise = 15; i_fall = 14; i_goal = 255; tick(12); i_goal = 0; tick(22);
    for (int n = 0; n < 1500; n++) begin
      i_rst = pick(100) == 0;
      i_update = chance(75); i_rise = $random(seed); i_fall = $random(seed);
      if (chance(20)) i_goal = chance(50) ? $random(seed) : level + pick(31) - 15;
      tick(1);
    end
    if (bad == 0) $display("TEST PASSED");
    else $display("TEST FAILED (%0d)", bad);
    $finish;
  end
endmodule
