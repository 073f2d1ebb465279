`timescale 1ns/1ps
module crc6_check_tb;
  reg clk = 0, srst = 0;
  reg nib_vld = 0, sof = 0, eof = 0;
  reg [3:0] nib = 0;
  reg [5:0] crc_rx = 0;
  wire [5:0] crc_calc;
  wire good, wrong, cut_short;
  crc6_check u_dut (.clk(clk), .srst(srst), .nib_vld(nib_vld), .nib(nib), .sof(sof), .eof(eof),
    .crc_rx(crc_rx), .crc_calc(crc_calc), .good(good), .wrong(wrong), .cut_short(cut_short));

  integer seed = 43261, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int rem, latest;
  bit active, m_good, m_wrong, m_cut;
  function automatic int divide(input int r, input int x);  // long division by the polynomial
    r = r * 16 ^ x * 64;
    for (int k = 9; k >= 6; k--) if (r[k]) r ^= 'b1100111 << (k - 6);
    return r;
  endfunction
  task model_reset;
    active = 0; latest = 0; {m_good, m_wrong, m_cut} = 0;
  endtask
  task model_step;
    {m_good, m_wrong, m_cut} = 0;
    if (nib_vld && sof) begin m_cut = active; active = 1; rem = 63; end
    if (nib_vld && active) begin
      rem = divide(rem, nib);
      if (eof) begin active = 0; latest = rem ^ 21; m_good = latest == crc_rx; m_wrong = !m_good; end
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 3) $display("FAIL t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("crc_calc", crc_calc, latest);
    compare("good", good, m_good);
    compare("wrong", wrong, m_wrong);
    compare("cut_short", cut_short, m_cut);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    check_outputs;
    #3 clk = 1;
    if (srst) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    nib_vld = v0; nib = v1; sof = v2; eof = v3; crc_rx = v4;
    step;
  endtask

  initial begin
    #1 srst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    srst = 0;
    step;
    drive(1, 3, 0, 1, 0); drive(1, 15, 1, 1, 'h25);
    compare("good", good, 1);
    for (int n = 0; n < 2000; n++) begin
      srst = n % 197 == 196;
      nib_vld = pct(75); nib = rnd(16); sof = pct(active ? 8 : 60); eof = pct(25);
      crc_rx = divide(sof ? 63 : rem, nib) ^ 21 ^ (pct(50) ? 0 : 1 << rnd(6));
      step;
    end
    if (bad == 0) $display("PASS"); else $display("FAIL: %0d checks", bad);
    $finish;
  end
endmodule
