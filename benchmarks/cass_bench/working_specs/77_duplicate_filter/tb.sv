`timescale 1ns/1ps
module DupFilter_bench #(parameter WINDOW = 8);
  reg finished = 0;
  reg Clock = 0, Reset = 0;
  reg SeqValid = 0;
  reg [7:0] SeqNum = 0;
  wire [1:0] Verdict;
  wire [7:0] Newest;
  DupFilter #(.WINDOW(WINDOW)) dut (.Clock(Clock), .Reset(Reset), .SeqValid(SeqValid), .SeqNum(SeqNum),
    .Verdict(Verdict), .Newest(Newest));

  integer seed = 15082, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [255:0] passed;
  reg [7:0] front;
  int distance, ruling;
  bit primed;
  task model_reset;
    passed = 0; front = 0; ruling = 0; primed = 0;
  endtask
  task model_step;
    ruling = 0;
    if (SeqValid) begin
      if (!primed) front = SeqNum;
      primed = 1;
      distance = (256 + front - SeqNum) % 256;
      if (distance > 128) while (front != SeqNum) begin front++; passed[front] = 0; end
      ruling = distance >= WINDOW && distance <= 128 ? 3 : passed[SeqNum] ? 2 : 1;
      if (ruling == 1) passed[SeqNum] = 1;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $display("MISMATCH @%0t %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("Verdict", Verdict, ruling);
    compare("Newest", Newest, front);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (Reset) model_reset;
    check_outputs;
    #3 Clock = 1;
    if (Reset) model_reset; else model_step;
    #2 check_outputs;
    #3 Clock = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1);
    SeqValid = v0; SeqNum = v1;
    tick;
  endtask

  initial begin
    #1 Reset = 1;
    repeat (2) begin #4 Clock = 1; #5 Clock = 0; #1; end
    model_reset;
    Reset = 0;
    tick;
    repeat (2) drive(1, 200); repeat (2) drive(1, 199); drive(1, 72); drive(1, 71); drive(1, 72-WINDOW);
    drive(1, 71-WINDOW); drive(1, 71);
    for (int n = 0; n < 1200; n++) begin
      Reset = n % 101 == 100;
      SeqValid = pct(85);
      SeqNum = pct(5) ? rnd(256) : pct(30) ? front + rnd(5) : front - rnd(WINDOW + 2);
      tick;
    end
    finished = 1;
  end
endmodule

module tb_DupFilter;
  DupFilter_bench #(.WINDOW(8)) run0 ();
  DupFilter_bench #(.WINDOW(19)) run1 ();
  integer bad;
  initial begin
    wait (run0.finished && run1.finished);
    bad = run0.bad + run1.bad;
    $display("Mismatches: %0d", bad);
    $finish;
  end
endmodule
