`timescale 1ns/1ps
module tb_case #(parameter OVERRIDE = 0, parameter AW = 12, parameter DEPTH = 4);
  reg finished = 0;
  reg clk = 0;
  reg rst = 1;
  reg call = 0;
  reg ret = 0;
  reg flush = 0;
  reg [AW-1:0] pc = 0;
  wire [AW-1:0] target;
  wire hit;
  wire [3:0] used;
  integer seed = 158393, bad = 0;

  if (OVERRIDE) begin : g_override
    return_stack #(.AW(AW), .DEPTH(DEPTH)) dut (
      .clk(clk), .rst(rst), .call(call), .ret(ret),
      .flush(flush), .pc(pc), .target(target), .hit(hit),
      .used(used));
  end else begin : g_default
    return_stack dut (
      .clk(clk), .rst(rst), .call(call), .ret(ret),
      .flush(flush), .pc(pc), .target(target), .hit(hit),
      .used(used));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [AW*DEPTH-1:0] pile;
  integer height;
  task model_reset;
    pile = 0; height = 0;
  endtask
  task model_clock;
    begin
      if (ret && height > 0) begin pile = pile >> AW; height--; end
      if (call) begin pile = pile << AW; pile[AW-1:0] = pc + 4; height++; end
      if (height > DEPTH) height = DEPTH;
      if (flush) model_reset;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg [AW-1:0] want_target;
  reg want_hit;
  reg [3:0] want_used;
  task check;
    want_target = pile[AW-1:0];
    compare("target", target, want_target);
    want_hit = height > 0;
    compare("hit", hit, want_hit);
    want_used = height;
    compare("used", used, want_used);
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
    for (int n = 0; n < 900; n++) begin
      rst = pick(200) == 0;
      pc = chance(10) ? -1 - pick(5) : $random(seed); flush = chance(2);
      call = chance(n % 80 < 40 ? 70 : 25); ret = chance(n % 80 < 40 ? 25 : 70);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .AW(7), .DEPTH(8)) c1 ();
  tb_case #(.OVERRIDE(1), .AW(16), .DEPTH(2)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    $display("Done: %0d mismatches", c0.bad + c1.bad + c2.bad);
    $finish;
  end
endmodule
