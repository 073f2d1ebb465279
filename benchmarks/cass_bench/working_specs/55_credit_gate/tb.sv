`timescale 1ns/1ps
module credit_gate_bench #(parameter CREDITS = 6);
  reg finished = 0;
  reg clk = 0, rst = 0;
  reg want = 0;
  reg [1:0] cost = 0, refund = 0;
  wire go;
  wire [3:0] avail;
  credit_gate #(.CREDITS(CREDITS)) dut (.clk(clk), .rst(rst), .want(want), .cost(cost), .refund(refund),
    .go(go), .avail(avail));

  integer seed = 97929, errors = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int owed;
  task model_reset;
    owed = 0;
  endtask
  task model_step;
    if (want && owed + cost + 1 <= CREDITS) owed += cost + 1;
    repeat (refund) if (owed > 0) owed--;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 3) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("avail", avail, CREDITS - owed);
    if (!rst) begin
      compare("go", go, want && owed + cost + 1 <= CREDITS);
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    check_outputs;
    #3 clk = 1;
    if (rst) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    want = v0; cost = v1; refund = v2;
    step;
  endtask

  initial begin
    #1 rst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst = 0;
    step;
    drive(0, 0, 3); drive(1, 1, 3); repeat (4) drive(1, 3, 0); repeat (4) drive(1, 0, 0);
    drive(1, 0, 3); repeat (6) drive(0, 0, 3);
    for (int n = 0; n < 1000; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst = n % 197 == 196;
      want = pct(pa); cost = rnd(4); refund = pct(pb) ? rnd(4) : 0;
      step;
    end
    finished = 1;
  end
endmodule

module tb;
  credit_gate_bench #(.CREDITS(6)) run0 ();
  credit_gate_bench #(.CREDITS(15)) run1 ();
  integer errors;
  initial begin
    wait (run0.finished && run1.finished);
    errors = run0.errors + run1.errors;
    if (errors != 0) $fatal(1, "%0d checks did not match", errors);
    $display("OK");
    $finish;
  end
endmodule
