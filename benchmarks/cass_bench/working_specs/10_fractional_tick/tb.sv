`timescale 1ns/1ps
module tb;
  reg clk = 0;
  reg srst = 1;
  reg en = 0;
  reg [7:0] num = 0;
  reg [7:0] den = 0;
  wire strobe;
  integer seed = 79203, bad = 0;

  frac_tick dut (
    .clk(clk), .srst(srst), .en(en), .num(num),
    .den(den), .strobe(strobe));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer k;
  reg fire;
  initial #1 den = 1;
  task model_reset;
    k = 0; fire = 0;
  endtask
  task model_clock;
    if (en) k++;
    fire = en && k * num / den > (k - 1) * num / den;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $display("FAIL at %0t: %0s expected 0x%0h actual 0x%0h", $time, name, want, got);
    end
  endtask

  reg want_strobe;
  task check;
    want_strobe = fire;
    compare("strobe", strobe, want_strobe);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (srst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    srst = 0;
    en = 1; tick(5);
    srst = 1; num = 254; den = 255; tick(1); srst = 0; tick(300);
    for (int n = 0; n < 2000; n++) begin
      srst = pick(200) == 0;
      en = chance(80);
      if (chance(2)) srst = 1;
      if (srst) begin den = 1 + pick(chance(50) ? 6 : 255); num = pick(den + 1); end
      tick(1);
    end
    if (bad == 0) $display("TEST PASSED");
    else $display("TEST FAILED (%0d)", bad);
    $finish;
  end
endmodule
