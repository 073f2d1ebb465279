module tb;
  reg clk = 0;
  reg nrst = 0;
  reg [2:0] hall = 0;
  reg reverse = 0;
  reg pwm = 0;
  reg brake = 0;
  wire [2:0] high;
  wire [2:0] low;
  wire hall_err;
  integer seed = 134636, bad = 0;

  bldc_commutator dut (
    .clk(clk), .nrst(nrst), .hall(hall), .reverse(reverse),
    .pwm(pwm), .brake(brake), .high(high), .low(low),
    .hall_err(hall_err));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer leg [0:2];  // +1 high side on, -1 low side on
  integer ask;
  reg invalid;
  task model_reset;
    leg[0] = 0; leg[1] = 0; leg[2] = 0; invalid = 0;
  endtask
  task model_clock;
    invalid = hall == 0 || hall == 7;
    for (int p = 0; p < 3; p++) begin
      ask = hall[p] == hall[(p + 2) % 3] ? 0 : (hall[p] ^ reverse) ? 1 : -1;
      if (ask > 0 && !pwm) ask = 0;
      if (brake) ask = -1;
      leg[p] = ask * leg[p] < 0 ? 0 : ask;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg [2:0] want_high;
  reg [2:0] want_low;
  reg want_hall_err;
  task check;
    want_high = {leg[2] > 0, leg[1] > 0, leg[0] > 0};
    compare("high", high, want_high);
    want_low = {leg[2] < 0, leg[1] < 0, leg[0] < 0};
    compare("low", low, want_low);
    want_hall_err = invalid;
    compare("hall_err", hall_err, want_hall_err);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!nrst) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (!nrst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    nrst = 1;
    for (int n = 0; n < 2000; n++) begin
      nrst = pick(60) != 0;
      if (chance(50)) hall = $random(seed);
      if (chance(15)) reverse = !reverse; pwm = chance(75); brake = chance(12);
      tick(1);
    end
    $display("Done: %0d mismatches", bad);
    $finish;
  end
endmodule
