module tb;
  reg clk = 0;
  reg rst_n = 0;
  reg start = 0;
  reg cancel = 0;
  reg nearest = 0;
  reg signed [7:0] i_in = 0;
  reg signed [7:0] q_in = 0;
  wire busy;
  wire done;
  wire [7:0] mag;
  wire exact;
  wire overrun;
  integer seed = 190069, bad = 0;

  vec_magnitude dut (
    .clk(clk), .rst_n(rst_n), .start(start), .cancel(cancel),
    .nearest(nearest), .i_in(i_in), .q_in(q_in), .busy(busy),
    .done(done), .mag(mag), .exact(exact), .overrun(overrun));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer left, power, answer, shown;
  reg square, pulse, late;
  task model_reset;
    left = 0; shown = 0; square = 0; pulse = 0; late = 0;
  endtask
  task model_clock;
    pulse = left == 1 && !cancel;
    if (pulse) begin shown = answer; square = answer * answer == power; end
    if (left > 0) begin late = late || start; left = cancel ? 0 : left - 1; end
    else if (start && !cancel) begin
      left = 10; late = 0; power = i_in * i_in + q_in * q_in;
      answer = $rtoi($sqrt(power) + (nearest ? 0.5 : 0.0));
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $display("FAIL at %0t: %0s expected 0x%0h actual 0x%0h", $time, name, want, got);
    end
  endtask

  reg want_busy;
  reg want_done;
  reg [7:0] want_mag;
  reg want_exact;
  reg want_overrun;
  task check;
    want_busy = left > 0;
    compare("busy", busy, want_busy);
    want_done = pulse;
    compare("done", done, want_done);
    want_mag = shown;
    compare("mag", mag, want_mag);
    want_exact = square;
    compare("exact", exact, want_exact);
    want_overrun = late;
    compare("overrun", overrun, want_overrun);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (!rst_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_n = 1;
    start = 1; tick(11); i_in = -128; q_in = -128; tick(11);
    nearest = 1; i_in = 1; q_in = 1; tick(11); i_in = -3; q_in = 4; tick(11); i_in = 2; q_in = 3; tick(11);
    for (int n = 0; n < 3000; n++) begin
      rst_n = pick(300) != 0;
      start = chance(left > 0 ? 5 : 60); cancel = chance(3); nearest = chance(50); i_in = $random(seed); q_in = $random(seed);
      if (chance(30)) begin i_in = pick(13) - 6; q_in = pick(13) - 6; end
      tick(1);
    end
    if (bad == 0) $display("TEST PASSED");
    else $display("TEST FAILED (%0d)", bad);
    $finish;
  end
endmodule
