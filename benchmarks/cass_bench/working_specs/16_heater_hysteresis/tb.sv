`timescale 1ns/1ps
module tb;
  reg Clk = 0;
  reg Rst = 1;
  reg SampleValid = 0;
  reg DoorOpen = 0;
  reg signed [7:0] Temp = 0;
  reg signed [7:0] Target = 0;
  reg [3:0] Band = 0;
  wire HeatOn;
  integer seed = 126717, bad = 0;

  HeaterCtl dut (
    .Clk(Clk), .Rst(Rst), .SampleValid(SampleValid), .DoorOpen(DoorOpen),
    .Temp(Temp), .Target(Target), .Band(Band), .HeatOn(HeatOn));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer low, high, width;
  reg heat;
  task model_reset;
    heat = 0;
  endtask
  task model_clock;
    width = Band; low = Target - width; high = Target + width;
    if (SampleValid && Temp < low) heat = 1;
    if (DoorOpen || (SampleValid && Temp >= high)) heat = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_HeatOn;
  task check;
    want_HeatOn = heat;
    compare("HeatOn", HeatOn, want_HeatOn);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (Rst) model_reset;
      #3 if (started) check;
      #1 Clk = 1;
      if (Rst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 Clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    Rst = 0;
    for (int n = 0; n < 1500; n++) begin
      Rst = pick(80) == 0;
      SampleValid = chance(75); DoorOpen = chance(6); Band = $random(seed);
      Target = chance(30) ? 120 + pick(16) : $random(seed);
      Temp = chance(20) ? $random(seed) : Target + (chance(50) ? Band : -Band) + pick(5) - 2;
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
