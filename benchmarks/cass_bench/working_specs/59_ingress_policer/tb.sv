`timescale 1ns/1ps
module ingress_policer_bench #(parameter C_MAX = 40, parameter E_MAX = 24);
  reg finished = 0;
  reg core_clk = 0, core_rst_n = 1;
  reg refill = 0, pkt = 0, pkt_demoted = 0;
  reg [3:0] rate = 0;
  reg [5:0] pkt_len = 0;
  wire [1:0] colour;
  wire [7:0] c_level, e_level;
  ingress_policer #(.C_MAX(C_MAX), .E_MAX(E_MAX)) uut (.core_clk(core_clk), .core_rst_n(core_rst_n),
    .refill(refill), .rate(rate), .pkt(pkt), .pkt_len(pkt_len), .pkt_demoted(pkt_demoted), .colour(colour),
    .c_level(c_level), .e_level(e_level));

  integer seed = 93635, errors = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int c, e, verdict;
  task model_reset;
    c = C_MAX; e = E_MAX; verdict = 0;
  endtask
  task model_step;
    verdict = !pkt ? 0 : pkt_len <= c && !pkt_demoted ? 1 : pkt_len <= e ? 2 : 3;
    if (verdict == 1) c -= pkt_len;
    if (verdict == 2) e -= pkt_len;
    if (refill) repeat (rate) if (c < C_MAX) c++; else if (e < E_MAX) e++;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 3) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    compare("colour", colour, verdict);
    compare("c_level", c_level, c);
    compare("e_level", e_level, e);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    check_outputs;
    #3 core_clk = 1;
    if (!core_rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 core_clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    refill = v0; rate = v1; pkt = v2; pkt_len = v3; pkt_demoted = v4;
    tick;
  endtask

  initial begin
    #1 core_rst_n = 0;
    repeat (2) begin #4 core_clk = 1; #5 core_clk = 0; #1; end
    model_reset;
    core_rst_n = 1;
    tick;
    drive(1, 15, 0, 0, 0); drive(0, 0, 1, 40, 0); drive(0, 0, 1, 24, 1); drive(1, 9, 1, 1, 0);
    drive(0, 0, 1, 0, 1); repeat (6) drive(1, 15, 0, 0, 0);
    for (int n = 0; n < 1200; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      core_rst_n = n % 197 != 196;
      refill = pct(pa); rate = rnd(16); pkt = pct(pb); pkt_demoted = pct(25);
      pkt_len = pct(10) ? c + rnd(2) : pct(10) ? e + rnd(2) : rnd(pct(70) ? 16 : 64);
      tick;
    end
    finished = 1;
  end
endmodule

module tb;
  ingress_policer_bench #(.C_MAX(40), .E_MAX(24)) run0 ();
  ingress_policer_bench #(.C_MAX(250), .E_MAX(255)) run1 ();
  integer errors;
  initial begin
    wait (run0.finished && run1.finished);
    errors = run0.errors + run1.errors;
    if (errors == 0) $display("Test passed");
    $finish;
  end
endmodule
