`timescale 1ns/1ps
module tb_pkt_merge2;
  reg clk = 0, reset = 0;
  reg a_valid = 0, a_last = 0, b_valid = 0, b_last = 0, m_ready = 0;
  reg [7:0] a_data = 0, b_data = 0;
  wire a_ready, b_ready, m_valid, m_last, m_src;
  wire [7:0] m_data;
  pkt_merge2 uut (.clk(clk), .reset(reset), .a_valid(a_valid), .a_data(a_data), .a_last(a_last),
    .a_ready(a_ready), .b_valid(b_valid), .b_data(b_data), .b_last(b_last), .b_ready(b_ready),
    .m_valid(m_valid), .m_data(m_data), .m_last(m_last), .m_src(m_src), .m_ready(m_ready));

  integer seed = 33742, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int owner, prefer, pick;
  bit shown, took_a, took_b;
  task model_reset;
    owner = -1; prefer = 1; took_a = 1; took_b = 1;
  endtask
  task model_step;
    took_a = pick == 0 && m_ready; took_b = pick == 1 && m_ready;
    if (shown) owner = pick;
    if (took_a && a_valid && a_last) begin owner = -1; prefer = 1; end
    if (took_b && b_valid && b_last) begin owner = -1; prefer = 0; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task check_outputs;
    if (owner >= 0) pick = owner;
    else case ({a_valid, b_valid}) 2'b10: pick = 0; 2'b01: pick = 1; default: pick = prefer; endcase
    shown = pick == 0 ? a_valid : b_valid;
    if (!reset) begin
      compare("m_src", m_src, pick);
      compare("m_valid", m_valid, shown);
      if (shown) compare("m_data", m_data, pick == 0 ? a_data : b_data);
      if (shown) compare("m_last", m_last, pick == 0 ? a_last : b_last);
      compare("a_ready", a_ready, pick == 0 && m_ready);
      compare("b_ready", b_ready, pick == 1 && m_ready);
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    if (reset) model_reset;
    check_outputs;
    #3 clk = 1;
    if (reset) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5, v6);
    a_valid = v0; a_data = v1; a_last = v2; b_valid = v3; b_data = v4; b_last = v5; m_ready = v6;
    step;
  endtask

  initial begin
    #1 reset = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    reset = 0;
    step;
    drive(1, 1, 1, 0, 0, 0, 0); drive(1, 1, 1, 1, 2, 1, 0); repeat (4) drive(1, 1, 1, 1, 2, 1, 1);
    // A reset pulse between clock edges must free the output.
    drive(1, 3, 0, 0, 0, 0, 1); reset = 1; #1 reset = 0; model_reset; drive(1, 4, 0, 1, 5, 1, 1);
    for (int n = 0; n < 2000; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      reset = n % 53 == 52;
      if (took_a || !a_valid) begin a_valid = pct(pa); a_data = $random(seed); a_last = pct(40); end
      if (took_b || !b_valid) begin b_valid = pct(pb); b_data = $random(seed); b_last = pct(40); end
      m_ready = pct(65);
      step;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
