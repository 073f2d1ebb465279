`timescale 1ns/1ps
module tb_case #(parameter OVERRIDE = 0, parameter HOLD = 10);
  reg finished = 0;
  reg clk = 0;
  reg rst = 1;
  reg hit = 0;
  reg mute = 0;
  wire led;
  integer seed = 7932, bad = 0;

  if (OVERRIDE) begin : g_override
    activity_led #(.HOLD(HOLD)) dut (
      .clk(clk), .rst(rst), .hit(hit), .mute(mute),
      .led(led));
  end else begin : g_default
    activity_led dut (
      .clk(clk), .rst(rst), .hit(hit), .mute(mute),
      .led(led));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer age;
  task model_reset;
    age = 1000;
  endtask
  task model_clock;
    age = hit ? 0 : age + 1;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_led;
  task check;
    want_led = age < HOLD && !mute;
    compare("led", led, want_led);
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
    hit = 1; tick(1); hit = 0; tick(HOLD + 300);
    for (int n = 0; n < 700; n++) begin
      rst = pick(200) == 0;
      hit = chance(10); mute = chance(15);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .HOLD(1)) c1 ();
  tb_case #(.OVERRIDE(1), .HOLD(16)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    $display("All checks passed");
    $finish;
  end
endmodule
