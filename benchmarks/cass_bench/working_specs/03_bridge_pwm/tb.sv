module tb;
  reg clk = 0;
  reg rst_n = 0;
  reg run = 0;
  reg wr = 0;
  reg [7:0] top_in = 0;
  reg [7:0] duty_in = 0;
  reg [2:0] dead = 0;
  reg fault = 0;
  reg fault_clr = 0;
  wire [7:0] carrier;
  wire gate_hi;
  wire gate_lo;
  wire pending;
  wire tripped;
  integer seed = 23770, bad = 0;

  bridge_pwm dut (
    .clk(clk), .rst_n(rst_n), .run(run), .wr(wr),
    .top_in(top_in), .duty_in(duty_in), .dead(dead), .fault(fault),
    .fault_clr(fault_clr), .carrier(carrier), .gate_hi(gate_hi), .gate_lo(gate_lo),
    .pending(pending), .tripped(tripped));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer phase, level, t, d, ts, ds, highs, lows;
  reg hi, lo, pend, trip;
  task model_reset;
    phase = 0; level = 0; t = 4; ts = 4; d = 0; ds = 0; highs = 0; lows = 0;
    {hi, lo, pend, trip} = 0;
  endtask
  task model_clock;
    if (!run || fault || trip) begin highs = 0; lows = 0; end
    else if (level < d) begin highs++; lows = 0; end
    else begin lows++; highs = 0; end
    hi = highs > dead; lo = lows > dead;
    trip = fault || (trip && !(fault_clr && phase == 0));
    if (phase == 0) begin t = ts; d = ds; pend = 0; end
    if (wr) begin ts = top_in > 1 ? top_in : 2; ds = duty_in; pend = 1; end
    phase = run ? (phase + 1) % (2 * t) : 0;
    level = phase > t ? 2 * t - phase : phase;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_carrier;
  reg want_gate_hi;
  reg want_gate_lo;
  reg want_pending;
  reg want_tripped;
  task check;
    want_carrier = level;
    compare("carrier", carrier, want_carrier);
    want_gate_hi = hi;
    compare("gate_hi", gate_hi, want_gate_hi);
    want_gate_lo = lo;
    compare("gate_lo", gate_lo, want_gate_lo);
    want_pending = pend;
    compare("pending", pending, want_pending);
    want_tripped = trip;
    compare("tripped", tripped, want_tripped);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_n) model_reset;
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
    run = 1; tick(20);
    wr = 1; top_in = 255; duty_in = 140; dead = 7; tick(1); wr = 0; tick(530);
    for (int n = 0; n < 2500; n++) begin
      rst_n = pick(400) != 0;
      run = chance(98); wr = chance(8); top_in = pick(12); duty_in = pick(13); fault = chance(2); fault_clr = chance(60);
      if (chance(4)) dead = chance(60) ? pick(3) : pick(8);
      tick(1);
    end
    $display("All checks passed");
    $finish;
  end
endmodule
