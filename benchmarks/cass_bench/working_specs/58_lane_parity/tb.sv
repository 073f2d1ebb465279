`timescale 1ns/1ps
module tb;
  reg clk = 0, arst = 0;
  reg strobe = 0;
  reg [15:0] bus = 0;
  reg [1:0] par = 0, clr = 0;
  wire [1:0] sticky;
  lane_parity_mon dut (.clk(clk), .arst(arst), .strobe(strobe), .bus(bus), .par(par), .clr(clr),
    .sticky(sticky));

  integer seed = 46327, errors = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [1:0] flagged;
  int ones;
  task model_reset;
    flagged = 0;
  endtask
  task model_step;
    for (int lane = 0; lane < 2; lane++) begin
      ones = par[lane];
      for (int k = lane; k < 16; k += 2) ones += bus[k];
      if (strobe && ones % 2 != lane) flagged[lane] = 1;
      else if (clr[lane]) flagged[lane] = 0;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 4) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("sticky", sticky, flagged);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (arst) model_reset;
    check_outputs;
    #3 clk = 1;
    if (arst) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3);
    strobe = v0; bus = v1; par = v2; clr = v3;
    tick;
  endtask

  initial begin
    #1 arst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    arst = 0;
    tick;
    drive(1, 0, 2, 0); drive(0, 0, 1, 0); drive(1, 0, 1, 3); drive(0, 0, 0, 1); drive(1, 3, 1, 2);
    for (int n = 0; n < 600; n++) begin
      arst = n % 37 == 36;
      strobe = pct(60); {bus, par, clr} = $random(seed);
      tick;
    end
    if (errors != 0) $fatal(1, "%0d checks did not match", errors);
    $display("OK");
    $finish;
  end
endmodule
