`timescale 1ns/1ps
module tag_pool_bench #(parameter TAGS = 6);
  reg finished = 0;
  reg clk = 0, rst_b = 1;
  reg alloc = 0, retire = 0;
  reg [2:0] retire_tag = 0;
  wire tag_avail, bogus;
  wire [2:0] tag;
  wire [3:0] in_flight;
  tag_pool #(.TAGS(TAGS)) dut (.clk(clk), .rst_b(rst_b), .alloc(alloc), .tag_avail(tag_avail), .tag(tag),
    .retire(retire), .retire_tag(retire_tag), .in_flight(in_flight), .bogus(bogus));

  integer seed = 46632, errors = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [7:0] lent;
  int last, offer, count;
  bit m_bogus;
  task model_reset;
    lent = 0; last = TAGS - 1; m_bogus = 0;
  endtask
  task model_step;
    m_bogus = retire && !lent[retire_tag];
    if (retire) lent[retire_tag] = 0;
    if (alloc && offer >= 0) begin lent[offer] = 1; last = offer; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 3) $display("[%0t] ERROR: %0s = 'h%0h, expected 'h%0h", $time, name, got, want);
    end
  endtask
  task check_outputs;
    offer = -1; count = 0;
    for (int k = 1; k <= TAGS; k++)
      if (lent[(last + k) % TAGS]) count++;
      else if (offer < 0) offer = (last + k) % TAGS;
    compare("tag_avail", tag_avail, offer >= 0);
    if (offer >= 0) compare("tag", tag, offer);
    compare("in_flight", in_flight, count);
    compare("bogus", bogus, m_bogus);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    if (!rst_b) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!rst_b) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    alloc = v0; retire = v1; retire_tag = v2;
    cycle;
  endtask

  initial begin
    #1 rst_b = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_b = 1;
    cycle;
    drive(1, 1, 0); repeat (8) drive(1, 0, 0); drive(1, 1, 2); drive(0, 1, 7); drive(1, 1, 0);
    drive(0, 1, 0);
    for (int n = 0; n < 700; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst_b = n % 197 != 196;
      alloc = pct(pa / 2 + 10); retire = pct(pb); retire_tag = rnd(8);
      cycle;
    end
    finished = 1;
  end
endmodule

module tb;
  tag_pool_bench #(.TAGS(6)) run0 ();
  tag_pool_bench #(.TAGS(8)) run1 ();
  integer errors;
  initial begin
    wait (run0.finished && run1.finished);
    errors = run0.errors + run1.errors;
    if (errors == 0) $display("TEST PASSED"); else $display("TEST FAILED");
    $finish;
  end
endmodule
