`timescale 1ns/1ps
module tb_wb_hole;
  reg CLK_I = 0, RST_I = 0;
  reg CYC_I = 0, STB_I = 0;
  reg [2:0] HIT_I = 0;
  reg [9:0] ADR_I = 0;
  wire ERR_O;
  wire [9:0] BAD_O;
  wb_hole uut (.CLK_I(CLK_I), .RST_I(RST_I), .CYC_I(CYC_I), .STB_I(STB_I), .HIT_I(HIT_I), .ADR_I(ADR_I),
    .ERR_O(ERR_O), .BAD_O(BAD_O));

  integer seed = 76905, errors = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int streak, where;
  task model_reset;
    streak = 0; where = 0;
  endtask
  task model_step;
    streak = {CYC_I, STB_I, HIT_I} == 5'b11000 ? streak + 1 : 0;
    if (streak % 2 == 1) where = ADR_I;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 3) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    compare("ERR_O", ERR_O, streak % 2);
    compare("BAD_O", BAD_O, where);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    check_outputs;
    #3 CLK_I = 1;
    if (RST_I) model_reset; else model_step;
    #2 check_outputs;
    #3 CLK_I = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3);
    CYC_I = v0; STB_I = v1; HIT_I = v2; ADR_I = v3;
    step;
  endtask

  initial begin
    #1 RST_I = 1;
    repeat (2) begin #4 CLK_I = 1; #5 CLK_I = 0; #1; end
    model_reset;
    RST_I = 0;
    step;
    repeat (5) drive(1, 1, 0, 1023); drive(0, 1, 0, 1); drive(1, 0, 0, 2); drive(1, 1, 4, 3);
    for (int n = 0; n < 700; n++) begin
      RST_I = n % 43 == 42;
      CYC_I = pct(85); STB_I = pct(80); HIT_I = pct(60) ? 0 : rnd(8); ADR_I = $random(seed);
      step;
    end
    if (errors == 0) $display("Test passed");
    $finish;
  end
endmodule
