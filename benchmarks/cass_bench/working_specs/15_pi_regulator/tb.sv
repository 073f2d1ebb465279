`timescale 1ns/1ps
module tb;
  reg clk = 0;
  reg rst = 1;
  reg in_valid = 0;
  reg signed [7:0] setpoint = 0;
  reg signed [7:0] measured = 0;
  reg [3:0] kp = 0;
  reg [3:0] ki = 0;
  reg clear = 0;
  wire out_valid;
  wire signed [7:0] drive;
  wire sat_hi;
  wire sat_lo;
  wire signed [11:0] integ;
  integer seed = 118798, bad = 0;

  pi_regulator dut (
    .clk(clk), .rst(rst), .in_valid(in_valid), .setpoint(setpoint),
    .measured(measured), .kp(kp), .ki(ki), .clear(clear),
    .out_valid(out_valid), .drive(drive), .sat_hi(sat_hi), .sat_lo(sat_lo),
    .integ(integ));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer e, p, i, acc, u;
  reg queued, fresh;
  function integer limit(input integer v, input integer m);
    limit = v > m ? m : v < -m ? -m : v;
  endfunction
  task model_reset;
    acc = 0; u = 0; queued = 0; fresh = 0;
  endtask
  task model_clock;
    fresh = queued && !clear;
    if (clear) begin acc = 0; u = 0; end
    if (fresh) begin
      if (!(e > 0 && u > 100) && !(e < 0 && u < -100)) acc = limit(acc + i * e, 2000);
      u = (p * e + acc + 16000) / 16 - 1000;
    end
    queued = in_valid; p = kp; i = ki; e = setpoint - measured;
    if (e * e <= 1) e = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg want_out_valid;
  reg [7:0] want_drive;
  reg want_sat_hi;
  reg want_sat_lo;
  reg [11:0] want_integ;
  task check;
    want_out_valid = fresh;
    compare("out_valid", out_valid, want_out_valid);
    want_drive = limit(u, 100);
    compare("drive", $unsigned(drive), want_drive);
    want_sat_hi = u > 100;
    compare("sat_hi", sat_hi, want_sat_hi);
    want_sat_lo = u < -100;
    compare("sat_lo", sat_lo, want_sat_lo);
    want_integ = acc;
    compare("integ", $unsigned(integ), want_integ);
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
    // A strobe that spans only the falling edge is not a sample.
    fork tick(1); begin #6 in_valid = 1; #4 in_valid = 0; end join
    tick(2);
    in_valid = 1; ki = 4; setpoint = 4; tick(105); setpoint = -4; tick(210);
    setpoint = 127; measured = -128; kp = 15; ki = 15; tick(3); setpoint = -128; measured = 127; tick(3);
    for (int n = 0; n < 2500; n++) begin
      rst = pick(200) == 0;
      in_valid = chance(70); clear = chance(3); setpoint = $random(seed); kp = $random(seed); ki = $random(seed);
      measured = chance(40) ? setpoint + pick(7) - 3 : $random(seed);
      tick(1);
    end
    $display("Simulation finished, errors: %0d", bad);
    $finish;
  end
endmodule
