`timescale 1ns/1ps
module tb_dewhiten;
  reg clk_i = 0, rst_i = 0;
  reg en_i = 0, raw_i = 0, line_i = 0;
  wire data_o;
  dewhiten uut (.*);

  integer seed = 31105;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int log [256];
  int taken, plain;
  task model_reset;
    for (taken = 0; taken < 10; taken++) log[taken] = 1;
    plain = 0;
  endtask
  task model_step;
    if (en_i) begin
      log[taken] = line_i;
      plain = raw_i ? line_i : (log[taken] + log[taken - 3] + log[taken - 10]) % 2;
      taken++;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task check_outputs;
    compare("data_o", data_o, plain);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    check_outputs;
    #3 clk_i = 1;
    if (rst_i) model_reset; else model_step;
    #2 check_outputs;
    #3 clk_i = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    en_i = v0; raw_i = v1; line_i = v2;
    tick;
  endtask

  initial begin
    #1 rst_i = 1;
    repeat (2) begin #4 clk_i = 1; #5 clk_i = 0; #1; end
    model_reset;
    rst_i = 0;
    tick;
    repeat (12) drive(1, 0, 0); drive(1, 0, 1); repeat (11) drive(1, 0, 0);
    for (int n = 0; n < 900; n++) begin
      rst_i = n % 71 == 70;
      en_i = pct(75); raw_i = pct(15); line_i = pct(50);
      tick;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
