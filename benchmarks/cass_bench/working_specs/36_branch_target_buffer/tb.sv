`timescale 1ns/1ps
module tb;
  reg clk = 0;
  reg rst = 1;
  reg [7:0] pc = 0;
  wire hit;
  wire [7:0] next_pc;
  reg upd = 0;
  reg upd_taken = 0;
  reg [7:0] upd_pc = 0;
  reg [7:0] upd_target = 0;
  reg invalidate = 0;
  wire [3:0] valid;
  integer seed = 285097, bad = 0;

  btb4 dut (
    .clk(clk), .rst(rst), .pc(pc), .hit(hit),
    .next_pc(next_pc), .upd(upd), .upd_taken(upd_taken), .upd_pc(upd_pc),
    .upd_target(upd_target), .invalidate(invalidate), .valid(valid));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer from [0:3], to [0:3], trust [0:3];  // trust is -1 in an invalid entry
  integer e;
  function integer find(input [7:0] address);
    find = -1;
    for (int i = 0; i < 4; i++) if (trust[i] >= 0 && from[i] == address) find = i;
  endfunction
  task model_reset;
    for (int i = 0; i < 4; i++) trust[i] = -1;
  endtask
  task model_clock;
    e = find(upd_pc);
    if (invalidate) model_reset;
    else if (upd && e >= 0) begin
      trust[e] = !upd_taken ? trust[e] - 1 : to[e] != upd_target ? 1 : trust[e] < 3 ? trust[e] + 1 : 3;
      if (upd_taken) to[e] = upd_target;
    end else if (upd && upd_taken) begin
      e = 0;
      for (int i = 1; i < 4; i++) if (trust[e] >= 0 && trust[i] <= trust[e]) e = i;
      from[e] = upd_pc; to[e] = upd_target; trust[e] = 2;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg want_hit;
  reg [7:0] want_next_pc;
  reg [3:0] want_valid;
  task check;
    e = find(pc);
    want_hit = e >= 0;
    compare("hit", hit, want_hit);
    want_next_pc = (e >= 0 && trust[e] > 1) ? to[e] : pc + 1;
    compare("next_pc", next_pc, want_next_pc);
    want_valid = {trust[3] >= 0, trust[2] >= 0, trust[1] >= 0, trust[0] >= 0};
    compare("valid", valid, want_valid);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (rst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst = 0;
    for (int n = 0; n < 3000; n++) begin
      rst = pick(300) == 0;
      pc = 51 * pick(6);
      if (chance(15)) pc = pc ^ (1 << pick(8));
      upd = chance(80); upd_taken = chance(62); invalidate = chance(1); upd_pc = 51 * pick(6);
      upd_target = chance(85) ? upd_pc ^ 8'h5a : $random(seed);
      tick(1);
    end
    $display("Done: %0d mismatches", bad);
    $finish;
  end
endmodule
