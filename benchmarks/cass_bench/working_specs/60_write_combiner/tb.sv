`timescale 1ns/1ps
module tb_wc_queue;
  reg clk_i = 0, rst_ni = 1;
  reg w_valid_i = 0, m_ready_i = 0;
  reg [5:0] w_addr_i = 0, s_addr_i = 0;
  reg [15:0] w_data_i = 0;
  reg [1:0] w_be_i = 0;
  wire w_ready_o, m_valid_o;
  wire [5:0] m_addr_o;
  wire [15:0] m_data_o, s_data_o;
  wire [1:0] m_be_o, s_be_o;
  wc_queue dut (.clk_i(clk_i), .rst_ni(rst_ni), .w_valid_i(w_valid_i), .w_addr_i(w_addr_i),
    .w_data_i(w_data_i), .w_be_i(w_be_i), .w_ready_o(w_ready_o), .m_valid_o(m_valid_o), .m_addr_o(m_addr_o),
    .m_data_o(m_data_o), .m_be_o(m_be_o), .m_ready_i(m_ready_i), .s_addr_i(s_addr_i), .s_data_o(s_data_o),
    .s_be_o(s_be_o));

  integer seed = 61240, bad = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [23:0] posted [$];  // {address, enables, data}
  reg [23:0] item, head;
  reg [17:0] snoop;
  bit joins, took;
  function automatic [17:0] overlay(input [17:0] old, input [17:0] top);
    return {old[17:16] | top[17:16], top[17] ? top[15:8] : old[15:8], top[16] ? top[7:0] : old[7:0]};
  endfunction
  task model_reset;
    posted.delete(); took = 1;
  endtask
  task model_step;
    took = w_valid_i && (joins || posted.size() < 3);
    if (m_ready_i && posted.size() > 0) item = posted.pop_front();
    item = 0;
    if (took && joins) item = posted.pop_back();
    if (took) posted.push_back({w_addr_i, overlay(item[17:0], {w_be_i, w_data_i})});
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    snoop = 0; joins = 0;
    for (int k = 0; k < posted.size(); k++) begin
      item = posted[k];
      if (k == 0) head = item; else joins = item[23:18] == w_addr_i;
      if (item[23:18] == s_addr_i) snoop = overlay(snoop, item[17:0]);
    end
    compare("m_valid_o", m_valid_o, posted.size() > 0);
    if (posted.size() > 0) compare("m_addr_o", m_addr_o, head[23:18]);
    if (posted.size() > 0) compare("m_be_o", m_be_o, head[17:16]);
    if (posted.size() > 0) compare("m_data_o", m_data_o, head[15:0]);
    if (rst_ni) begin
      compare("w_ready_o", w_ready_o, joins || posted.size() < 3);
      compare("s_be_o", s_be_o, snoop[17:16]);
      compare("s_data_o", s_data_o, snoop[15:0]);
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    if (!rst_ni) model_reset;
    check_outputs;
    #3 clk_i = 1;
    if (!rst_ni) model_reset; else model_step;
    #2 check_outputs;
    #3 clk_i = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5);
    w_valid_i = v0; w_addr_i = v1; w_data_i = v2; w_be_i = v3; m_ready_i = v4; s_addr_i = v5;
    cycle;
  endtask

  initial begin
    #1 rst_ni = 0;
    repeat (2) begin #4 clk_i = 1; #5 clk_i = 0; #1; end
    model_reset;
    rst_ni = 1;
    cycle;
    drive(1, 9, 'h1122, 1, 0, 9); drive(1, 9, 'h3344, 2, 0, 9); drive(1, 9, 'h5566, 1, 1, 9);
    repeat (2) drive(0, 0, 0, 1, 1, 9);
    for (int n = 0; n < 900; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst_ni = n % 197 != 196;
      if (took || !w_valid_i) begin
        w_valid_i = pct(pa + 20); w_data_i = $random(seed); w_be_i = 1 + rnd(3);
        if (pct(50)) w_addr_i = pct(50) ? 0 : 1 << rnd(6);
      end
      m_ready_i = pct(pb / 2 + 5); s_addr_i = pct(50) ? w_addr_i : pct(50) ? 0 : 1 << rnd(6);
      cycle;
    end
    if (bad == 0) $display("Test passed");
    $finish;
  end
endmodule
