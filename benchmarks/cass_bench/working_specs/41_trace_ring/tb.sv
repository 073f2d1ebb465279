`timescale 1ns/1ps
module trace_ring_bench #(parameter W = 8, parameter DEPTH = 4);
  reg finished = 0;
  reg clk = 0, rst = 0;
  reg put = 0, get = 0;
  reg [W-1:0] sample = 0;
  wire [W-1:0] oldest;
  wire [3:0] fill;
  wire lost;
  trace_ring #(.W(W), .DEPTH(DEPTH)) dut (.clk(clk), .rst(rst), .put(put), .sample(sample), .get(get),
    .oldest(oldest), .fill(fill), .lost(lost));

  integer seed = 90458, bad = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [W-1:0] held [$];
  reg [W-1:0] gone;
  bit m_lost;
  task model_reset;
    held.delete(); m_lost = 0;
  endtask
  task model_step;
    if (get && held.size() > 0) begin gone = held.pop_front(); m_lost = 0; end
    if (put) held.push_back(sample);
    if (held.size() > DEPTH) begin gone = held.pop_front(); m_lost = 1; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $display("[%0t] ERROR: %0s = 'h%0h, expected 'h%0h", $time, name, got, want);
    end
  endtask
  task check_outputs;
    compare("fill", fill, held.size());
    if (held.size() > 0) compare("oldest", oldest, held[0]);
    if (held.size() == 0) compare("oldest", oldest, 0);
    compare("lost", lost, m_lost);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    check_outputs;
    #3 clk = 1;
    if (rst) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    put = v0; sample = v1; get = v2;
    tick;
  endtask

  initial begin
    #1 rst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst = 0;
    tick;
    drive(0, 0, 1); drive(1, 17, 1); repeat (6) drive(1, 34, 0); drive(1, 51, 1); drive(1, 68, 0);
    repeat (7) drive(0, 0, 1);
    for (int n = 0; n < 900; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst = n % 197 == 196;
      put = pct(pa); get = pct(pb); sample = $random(seed);
      tick;
    end
    finished = 1;
  end
endmodule

module trace_ring_tb;
  trace_ring_bench #(.W(8), .DEPTH(4)) run0 ();
  trace_ring_bench #(.W(11), .DEPTH(5)) run1 ();
  integer bad;
  initial begin
    wait (run0.finished && run1.finished);
    bad = run0.bad + run1.bad;
    if (bad == 0) $display("TEST PASSED"); else $display("TEST FAILED");
    $finish;
  end
endmodule
