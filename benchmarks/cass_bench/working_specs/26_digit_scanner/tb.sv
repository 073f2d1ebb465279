`timescale 1ns/1ps
module tb_case #(parameter OVERRIDE = 0, parameter SLOT = 5);
  reg finished = 0;
  reg CLK = 0;
  reg RST_N = 0;
  reg [15:0] VALUE = 0;
  reg LZB = 0;
  wire [3:0] AN_N;
  wire [3:0] NIBBLE;
  wire FRAME;
  integer seed = 205907, bad = 0;

  if (OVERRIDE) begin : g_override
    DIGIT_SCAN #(.SLOT(SLOT)) dut (
      .CLK(CLK), .RST_N(RST_N), .VALUE(VALUE), .LZB(LZB),
      .AN_N(AN_N), .NIBBLE(NIBBLE), .FRAME(FRAME));
  end else begin : g_default
    DIGIT_SCAN dut (
      .CLK(CLK), .RST_N(RST_N), .VALUE(VALUE), .LZB(LZB),
      .AN_N(AN_N), .NIBBLE(NIBBLE), .FRAME(FRAME));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer t, copy, d;
  task model_reset;
    t = 0; copy = 0;
  endtask
  task model_clock;
    t = (t + 1) % (4 * SLOT);
    if (t == 0) copy = VALUE;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [3:0] want_AN_N;
  reg [3:0] want_NIBBLE;
  reg want_FRAME;
  task check;
    d = 3 - t / SLOT;
    want_AN_N = (t % SLOT == 0 || (LZB && d > 0 && copy < 16 ** d)) ? 15 : 15 - 2 ** d;
    compare("AN_N", AN_N, want_AN_N);
    want_NIBBLE = copy / 16 ** d % 16;
    compare("NIBBLE", NIBBLE, want_NIBBLE);
    want_FRAME = t == 4 * SLOT - 1;
    compare("FRAME", FRAME, want_FRAME);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!RST_N) model_reset;
      #3 if (started) check;
      #1 CLK = 1;
      if (!RST_N) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 CLK = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    RST_N = 1;
    for (int n = 0; n < 1000; n++) begin
      RST_N = pick(250) != 0;
      LZB = chance(70); VALUE = $random(seed);
      for (int i = 0; i < 4; i++) if (chance(50)) VALUE[4*i +: 4] = chance(25);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .SLOT(2)) c1 ();
  tb_case #(.OVERRIDE(1), .SLOT(9)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    if (c0.bad + c1.bad + c2.bad == 0) $display("PASS");
    $finish;
  end
endmodule
