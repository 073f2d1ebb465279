`timescale 1ns/1ps
module tb;
  reg i_clk = 0;
  reg i_rst = 1;
  reg i_a = 0;
  reg i_b = 0;
  reg i_index = 0;
  reg [9:0] i_max = 0;
  wire [9:0] o_pos;
  wire o_dir;
  wire o_skip;
  integer seed = 39608, bad = 0;

  quad_position dut (
    .i_clk(i_clk), .i_rst(i_rst), .i_a(i_a), .i_b(i_b),
    .i_index(i_index), .i_max(i_max), .o_pos(o_pos), .o_dir(o_dir),
    .o_skip(o_skip));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer pos, was, now, turn;
  reg fwd, skip;
  function integer angle(input a, input b);
    angle = a ? (b ? 2 : 1) : (b ? 3 : 0);
  endfunction
  task model_reset;
    pos = 0; fwd = 0; skip = 0; was = angle(i_a, i_b);
  endtask
  task model_clock;
    now = angle(i_a, i_b); turn = (now - was + 4) % 4; was = now;
    skip = turn == 2;
    if (turn == 1) begin fwd = 1; pos = pos < i_max ? pos + 1 : 0; end
    if (turn == 3) begin fwd = 0; pos = pos > 0 ? pos - 1 : i_max; end
    if (turn % 2 == 1 && now == 0 && i_index) pos = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $display("FAIL at %0t: %0s expected 0x%0h actual 0x%0h", $time, name, want, got);
    end
  endtask

  reg [9:0] want_o_pos;
  reg want_o_dir;
  reg want_o_skip;
  task check;
    want_o_pos = pos;
    compare("o_pos", o_pos, want_o_pos);
    want_o_dir = fwd;
    compare("o_dir", o_dir, want_o_dir);
    want_o_skip = skip;
    compare("o_skip", o_skip, want_o_skip);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 i_clk = 1;
      if (i_rst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 i_clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    i_rst = 0;
    i_max = 1023; i_b = 1; tick(2); i_b = 0; tick(2);
    for (int n = 0; n < 2500; n++) begin
      i_rst = pick(200) == 0;
      if (chance(35)) i_a = !i_a; if (chance(35)) i_b = !i_b; i_index = chance(20);
      if (chance(3)) i_max = chance(70) ? pick(7) : pick(1024);
      tick(1);
    end
    if (bad == 0) $display("TEST PASSED");
    else $display("TEST FAILED (%0d)", bad);
    $finish;
  end
endmodule
