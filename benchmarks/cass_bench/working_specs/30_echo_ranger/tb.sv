`timescale 1ns/1ps
module tb;
  reg clk = 0;
  reg reset = 1;
  reg enable = 0;
  reg echo = 0;
  reg [7:0] near_limit = 0;
  wire trig;
  wire ready;
  wire near;
  wire [1:0] result;
  wire [7:0] range;
  integer seed = 237583, bad = 0;

  echo_ranger dut (
    .clk(clk), .reset(reset), .enable(enable), .echo(echo),
    .near_limit(near_limit), .trig(trig), .ready(ready), .near(near),
    .result(result), .range(range));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer t, width, rest, code, ended, shown, streak;  // t: edges since the start, -1 when not measuring
  integer delay = 0, length = 0;
  task model_reset;
    t = -1; rest = 0; code = 0; ended = -1; shown = 0; streak = 0;
  endtask
  task model_clock;
    ended = -1;
    if (rest > 0) rest--;
    else if (t < 0) begin if (enable) t = 0; width = 0; end
    else begin
      t++;
      if (t > 3 && echo) width++;
      if (t == 4 && echo) ended = 3;
      if (t == 13 && width == 0) ended = 1;
      if (width == 60) ended = 2;
      if (width > 0 && !echo) begin ended = 0; shown = width / 3; end
      if (ended >= 0) begin
        code = ended; t = -1; rest = 4;
        streak = (ended == 0 && shown < near_limit) ? streak + 1 : 0;
      end
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg want_trig;
  reg want_ready;
  reg want_near;
  reg [1:0] want_result;
  reg [7:0] want_range;
  task check;
    want_trig = t >= 0 && t < 3;
    compare("trig", trig, want_trig);
    want_ready = ended >= 0;
    compare("ready", ready, want_ready);
    want_near = streak > 1;
    compare("near", near, want_near);
    want_result = code;
    compare("result", result, want_result);
    want_range = shown;
    compare("range", range, want_range);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (reset) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (reset) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    reset = 0;
    near_limit = 20;
    for (int w = 58; w <= 61; w++) begin
      enable = 1; tick(1); enable = 0; tick(12); echo = 1; tick(w); echo = 0; tick(8);
    end
    for (int n = 0; n < 3000; n++) begin
      reset = pick(600) == 0;
      enable = chance(60); near_limit = chance(10) ? $random(seed) : pick(7);
      if (t == 0) begin delay = 3 + pick(12); length = 1 + pick(chance(8) ? 70 : 12); end
      echo = t < 3 ? chance(50) : t >= delay && t < delay + length;
      tick(1);
    end
    $display("Done: %0d mismatches", bad);
    $finish;
  end
endmodule
