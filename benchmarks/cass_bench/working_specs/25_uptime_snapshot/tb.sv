`timescale 1ns/1ps
module tb;
  reg clk = 0;
  reg rst = 1;
  reg tick_en = 0;
  reg rd = 0;
  reg sel_hi = 0;
  wire [7:0] dout;
  integer seed = 197988, bad = 0;

  uptime16 dut (
    .clk(clk), .rst(rst), .tick_en(tick_en), .rd(rd),
    .sel_hi(sel_hi), .dout(dout));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer ticks, seen;
  task model_reset;
    ticks = 0; seen = 0;
  endtask
  task model_clock;
    if ({rd, sel_hi} == 2) seen = ticks;
    ticks += tick_en;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_dout;
  task check;
    want_dout = sel_hi ? seen / 256 : ticks % 256;
    compare("dout", dout, want_dout);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (rst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst = 0;
    tick_en = 1; tick(255); rd = 1; tick(1); sel_hi = 1; tick(300);
    rd = 0; sel_hi = 0; tick(2); sel_hi = 1; tick(2);
    rd = 1; sel_hi = 0; tick_en = 0; tick(1); sel_hi = 1; tick(1);
    rst = 1; tick(1); rst = 0; tick(1);
    for (int n = 0; n < 1200; n++) begin
      rst = pick(500) == 0;
      tick_en = chance(90); rd = chance(30); sel_hi = chance(50);
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
