`timescale 1ns/1ps
module tb_keep_unpack;
  reg clk = 0, rst_n = 1;
  reg s_valid = 0, s_last = 0, m_ready = 0;
  reg [31:0] s_data = 0;
  reg [3:0] s_keep = 0;
  wire s_ready, m_valid, m_last;
  wire [7:0] m_data;
  keep_unpack uut (.clk(clk), .rst_n(rst_n), .s_valid(s_valid), .s_ready(s_ready), .s_data(s_data),
    .s_keep(s_keep), .s_last(s_last), .m_valid(m_valid), .m_ready(m_ready), .m_data(m_data), .m_last(m_last));

  integer seed = 49116, bad = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int bytes [$];
  int front;
  bit ends, took;
  task model_reset;
    bytes.delete(); took = 1;
  endtask
  task model_step;
    if (m_ready && bytes.size() > 0) front = bytes.pop_front();
    took = s_valid && bytes.size() == 0;
    if (took) begin
      ends = s_last;
      for (int k = 0; k < 4; k++) if (s_keep[k]) bytes.push_front((s_data >> 8 * k) % 256);
      if (ends && bytes.size() == 0) bytes.push_back(0);
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 3) $display("[%0t] ERROR: %0s = 'h%0h, expected 'h%0h", $time, name, got, want);
    end
  endtask
  task check_outputs;
    front = 0;
    if (bytes.size() > 0) front = bytes[0];
    compare("m_valid", m_valid, bytes.size() > 0);
    compare("m_data", m_data, front);
    compare("m_last", m_last, ends && bytes.size() == 1);
    if (rst_n) begin
      compare("s_ready", s_ready, bytes.size() == 0 || (bytes.size() == 1 && m_ready));
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 clk = 1;
    if (!rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    s_valid = v0; s_data = v1; s_keep = v2; s_last = v3; m_ready = v4;
    cycle;
  endtask

  initial begin
    #1 rst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_n = 1;
    cycle;
    drive(1, 'h11223344, 0, 0, 1); drive(1, 'h11223344, 0, 1, 1); drive(1, 'h55667788, 9, 1, 1);
    drive(0, 0, 0, 0, 0); repeat (3) drive(0, 0, 0, 0, 1);
    for (int n = 0; n < 2000; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst_n = n % 197 != 196;
      if (took || !s_valid) begin s_valid = pct(pa + 20); s_data = $random(seed); s_keep = rnd(16); s_last = pct(40); end
      m_ready = pct(pb + 20);
      cycle;
    end
    if (bad == 0) $display("TEST PASSED"); else $display("TEST FAILED");
    $finish;
  end
endmodule
