`timescale 1ns/1ps
module tb_lane_bringup;
  reg clk = 0, rst_n = 1;
  reg sig_det = 0, sym_vld = 0;
  reg [1:0] sym = 0;
  wire [1:0] state;
  wire link_up;
  lane_bringup dut (.clk(clk), .rst_n(rst_n), .sig_det(sig_det), .sym_vld(sym_vld), .sym(sym), .state(state),
    .link_up(link_up));

  integer seed = 26119, n_err = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int at, to, tally;
  task model_reset;
    at = 0; tally = 0;
  endtask
  task model_step;
    to = at;
    if (at == 0) to = 1;
    if (sym_vld && at == 1) begin tally = sym == 1 || sym == 2 ? tally + 1 : 0; if (tally == 4) to = 3; end
    if (sym_vld && at == 3) begin
      tally = sym == 1 ? 0 : tally + (sym == 2);
      if (sym == 3) to = 1; else if (tally == 2) to = 2;
    end
    if (sym_vld && at == 2) begin
      if (sym == 3) tally += 2; else if (sym == 0 && tally > 0) tally--;
      if (sym == 1) to = 3; else if (tally > 4) to = 1;
    end
    if (!sig_det) to = 0;
    if (to != at) tally = 0;
    at = to;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      n_err++;
      if (n_err <= 4) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("state", state, at);
    compare("link_up", link_up, at == 2);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    if (!rst_n) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    sig_det = v0; sym_vld = v1; sym = v2;
    cycle;
  endtask

  initial begin
    #1 rst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_n = 1;
    cycle;
    repeat (7) drive(1, 1, 2); repeat (2) drive(1, 1, 3); drive(1, 1, 0); drive(1, 1, 3);
    repeat (4) drive(1, 1, 1); drive(0, 1, 2);
    for (int n = 0; n < 3500; n++) begin
      rst_n = n % 131 != 130;
      sig_det = pct(99); sym_vld = pct(85);
      sym = pct(35) ? rnd(4) : at == 2 ? 3 * pct(35) : 2;
      cycle;
    end
    if (n_err != 0) $fatal(1, "%0d checks did not match", n_err);
    $display("OK");
    $finish;
  end
endmodule
