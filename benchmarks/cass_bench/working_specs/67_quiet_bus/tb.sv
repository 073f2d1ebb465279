`timescale 1ns/1ps
module tb;
  reg i_clk = 0, i_rst = 0;
  reg i_load = 0;
  reg [5:0] i_word = 0;
  wire [5:0] o_pins;
  wire o_inv;
  ribbon_invert uut (.i_clk(i_clk), .i_rst(i_rst), .i_load(i_load), .i_word(i_word), .o_pins(o_pins),
    .o_inv(o_inv));

  integer seed = 78166;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [5:0] wires;
  bit flipped;
  int same;
  task model_reset;
    wires = 0; flipped = 1;
  endtask
  task model_step;
    same = 0;
    for (int k = 0; k < 6; k++) if (i_word[k] == wires[k]) same++;
    if (i_load) begin
      if (same != 3) flipped = same < 3;
      wires = flipped ? 63 - i_word : i_word;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task check_outputs;
    compare("o_pins", o_pins, wires);
    compare("o_inv", o_inv, flipped);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 i_clk = 1;
    if (i_rst) model_reset; else model_step;
    #2 check_outputs;
    #3 i_clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1);
    i_load = v0; i_word = v1;
    cycle;
  endtask

  initial begin
    #1 i_rst = 1;
    repeat (2) begin #4 i_clk = 1; #5 i_clk = 0; #1; end
    model_reset;
    i_rst = 0;
    cycle;
    drive(1, 7); drive(1, 56); drive(1, 63); drive(1, 0); drive(0, 21);
    for (int n = 0; n < 700; n++) begin
      i_rst = n % 59 == 58;
      i_load = pct(80); i_word = $random(seed);
      cycle;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
