`timescale 1ns/1ps
module tb;
  reg Clk = 0, ResetN = 1;
  reg HalfTick = 0, TxBit = 0;
  wire Line, BitTaken;
  BiphaseTx uut (.Clk(Clk), .ResetN(ResetN), .HalfTick(HalfTick), .TxBit(TxBit), .Line(Line),
    .BitTaken(BitTaken));

  integer seed = 67016, bad = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int ticks, flips;
  task model_reset;
    ticks = 0; flips = 0;
  endtask
  task model_step;
    if (HalfTick) begin
      if (ticks % 2 == 0 || TxBit == 0) flips++;
      ticks++;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 3) $display("[%0t] ERROR: %0s = 'h%0h, expected 'h%0h", $time, name, got, want);
    end
  endtask
  task check_outputs;
    compare("Line", Line, flips % 2 == 0);
    if (ResetN) begin
      compare("BitTaken", BitTaken, HalfTick && ticks % 2 == 1);
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (!ResetN) model_reset;
    check_outputs;
    #3 Clk = 1;
    if (!ResetN) model_reset; else model_step;
    #2 check_outputs;
    #3 Clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1);
    HalfTick = v0; TxBit = v1;
    tick;
  endtask

  initial begin
    #1 ResetN = 0;
    repeat (2) begin #4 Clk = 1; #5 Clk = 0; #1; end
    model_reset;
    ResetN = 1;
    tick;
    repeat (4) drive(1, 0); repeat (4) drive(1, 1); repeat (2) drive(0, 0);
    for (int n = 0; n < 800; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      ResetN = n % 41 != 40;
      HalfTick = pct(pa); TxBit = pct(50);
      tick;
    end
    if (bad == 0) $display("TEST PASSED"); else $display("TEST FAILED");
    $finish;
  end
endmodule
