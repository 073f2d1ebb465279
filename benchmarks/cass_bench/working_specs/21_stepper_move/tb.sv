`timescale 1ns/1ps
module tb;
  reg i_clk = 0;
  reg i_rst_n = 0;
  reg i_go = 0;
  reg signed [7:0] i_target = 0;
  reg i_stop = 0;
  reg i_lim_pos = 0;
  reg i_lim_neg = 0;
  wire o_step;
  wire o_dir;
  wire signed [7:0] o_pos;
  wire o_busy;
  wire o_done;
  wire o_blocked;
  integer seed = 166312, bad = 0;

  stepper_move dut (
    .i_clk(i_clk), .i_rst_n(i_rst_n), .i_go(i_go), .i_target(i_target),
    .i_stop(i_stop), .i_lim_pos(i_lim_pos), .i_lim_neg(i_lim_neg), .o_step(o_step),
    .o_dir(o_dir), .o_pos(o_pos), .o_busy(o_busy), .o_done(o_done),
    .o_blocked(o_blocked));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer pos, total, k, due, now = 0;
  reg step, up, moving, done, blocked;
  function integer gap(input integer k);
    gap = 2;
    if (7 - k > gap) gap = 7 - k;
    if (6 - total + k > gap) gap = 6 - total + k;
  endfunction
  task model_reset;
    pos = 0; {step, up, moving, done, blocked} = 0;
  endtask
  task model_clock;
    now++; step = 0; done = 0;
    if (moving) begin
      blocked = (up && i_lim_pos) || (!up && i_lim_neg);
      step = now == due && !blocked && !i_stop;
      if (step) begin pos += up ? 1 : -1; done = k == total; k++; due += gap(k); end
      moving = !(blocked || i_stop || done);
    end else if (i_go) begin
      total = i_target - pos; blocked = 0; done = total == 0; moving = !done;
      if (moving) up = total > 0;
      if (total < 0) total = -total;
      k = 1; due = now + 6;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg want_o_step;
  reg want_o_dir;
  reg [7:0] want_o_pos;
  reg want_o_busy;
  reg want_o_done;
  reg want_o_blocked;
  task check;
    want_o_step = step;
    compare("o_step", o_step, want_o_step);
    want_o_dir = up;
    compare("o_dir", o_dir, want_o_dir);
    want_o_pos = pos;
    compare("o_pos", $unsigned(o_pos), want_o_pos);
    want_o_busy = moving;
    compare("o_busy", o_busy, want_o_busy);
    want_o_done = done;
    compare("o_done", o_done, want_o_done);
    want_o_blocked = blocked;
    compare("o_blocked", o_blocked, want_o_blocked);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!i_rst_n) model_reset;
      #3 if (started) check;
      #1 i_clk = 1;
      if (!i_rst_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 i_clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    i_rst_n = 1;
    i_go = 1; i_target = -128; tick(1); i_go = 0; tick(285);
    i_go = 1; i_target = 127; tick(1); i_go = 0; tick(540);
    for (int n = 0; n < 3000; n++) begin
      i_rst_n = pick(500) != 0;
      i_go = chance(30); i_target = chance(5) ? $random(seed) : chance(15) ? pos : pos + pick(21) - 10;
      i_stop = chance(moving ? 1 : 30); i_lim_pos = chance(moving && up ? 1 : 30); i_lim_neg = chance(moving && !up ? 1 : 30);
      if (chance(1)) {i_stop, i_lim_pos, i_lim_neg} = 7;
      tick(1);
    end
    $display("Simulation finished, errors: %0d", bad);
    $finish;
  end
endmodule
