`timescale 1ns/1ps
module snap_trim_tb;
  reg clk = 0, rst = 0;
  reg [3:0] snap = 0;
  reg s_tvalid = 0, s_tlast = 0, m_tready = 0;
  reg [7:0] s_tdata = 0;
  wire s_tready, m_tvalid, m_tlast, m_tuser;
  wire [7:0] m_tdata;
  snap_trim u_dut (.clk(clk), .rst(rst), .snap(snap), .s_tvalid(s_tvalid), .s_tlast(s_tlast),
    .s_tdata(s_tdata), .s_tready(s_tready), .m_tvalid(m_tvalid), .m_tlast(m_tlast), .m_tuser(m_tuser),
    .m_tdata(m_tdata), .m_tready(m_tready));

  integer seed = 69302, bad = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int beats, limit, m_byte;
  bit loaded, m_end, m_cut, took;
  function automatic bit can_take(); return !loaded || m_tready || (limit > 0 && beats >= limit); endfunction
  task model_reset;
    beats = 0; limit = 0; loaded = 0; took = 1;
  endtask
  task model_step;
    took = s_tvalid && can_take();
    if (m_tready) loaded = 0;
    if (took) begin
      if (beats == 0) limit = snap;
      beats++;
      if (limit == 0 || beats <= limit) begin
        loaded = 1; m_byte = s_tdata; m_end = s_tlast || beats == limit; m_cut = m_end && !s_tlast;
      end
      if (s_tlast) beats = 0;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $display("FAIL t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("m_tvalid", m_tvalid, loaded);
    if (loaded) compare("m_tdata", m_tdata, m_byte);
    if (loaded) compare("m_tlast", m_tlast, m_end);
    if (loaded) compare("m_tuser", m_tuser, m_cut);
    if (!rst) begin
      compare("s_tready", s_tready, can_take());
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
  task drive(input [31:0] v0, v1, v2, v3, v4);
    snap = v0; s_tvalid = v1; s_tlast = v2; s_tdata = v3; m_tready = v4;
    step;
  endtask

  initial begin
    #1 rst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst = 0;
    step;
    repeat (35) drive(0, 1, 0, 1, 1); drive(0, 1, 1, 2, 1); repeat (16) drive(15, 1, 0, 3, 1);
    drive(1, 1, 1, 4, 0); drive(1, 1, 1, 5, 1); drive(1, 1, 0, 6, 1); repeat (3) drive(1, 1, 0, 7, 0);
    for (int n = 0; n < 2200; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      rst = n % 197 == 196;
      if (took || !s_tvalid) begin s_tvalid = pct(80); s_tlast = pct(22); s_tdata = $random(seed); end
      snap = rnd(pct(80) ? 5 : 16); m_tready = pct(pa + 15);
      step;
    end
    if (bad == 0) $display("PASS"); else $display("FAIL: %0d checks", bad);
    $finish;
  end
endmodule
