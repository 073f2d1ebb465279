module tb_case #(parameter OVERRIDE = 0, parameter W = 8, parameter LOG2N = 2);
  reg finished = 0;
  reg aclk = 0;
  reg aresetn = 0;
  reg sample_en = 0;
  reg signed [W-1:0] sample = 0;
  reg restart = 0;
  wire stats_en;
  wire signed [W-1:0] mean;
  wire [W-1:0] swing;
  integer seed = 229664, bad = 0;

  if (OVERRIDE) begin : g_override
    block_stats #(.W(W), .LOG2N(LOG2N)) dut (
      .aclk(aclk), .aresetn(aresetn), .sample_en(sample_en), .sample(sample),
      .restart(restart), .stats_en(stats_en), .mean(mean), .swing(swing));
  end else begin : g_default
    block_stats dut (
      .aclk(aclk), .aresetn(aresetn), .sample_en(sample_en), .sample(sample),
      .restart(restart), .stats_en(stats_en), .mean(mean), .swing(swing));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  localparam N = 2 ** LOG2N;
  integer block [0:N-1];
  integer held, total, average, spread;
  reg fresh;
  task model_reset;
    held = 0; average = 0; spread = 0; fresh = 0;
  endtask
  task model_clock;
    if (restart) held = 0;
    if (sample_en) begin block[held] = sample; held++; end
    fresh = held == N;
    if (fresh) begin
      held = 0; total = 0; spread = 0;
      for (int i = 0; i < N; i++) begin
        total += block[i];
        for (int j = 0; j < N; j++) if (block[i] - block[j] > spread) spread = block[i] - block[j];
      end
      average = $rtoi($floor(1.0 * total / N + 0.5));
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg want_stats_en;
  reg [W-1:0] want_mean;
  reg [W-1:0] want_swing;
  task check;
    want_stats_en = fresh;
    compare("stats_en", stats_en, want_stats_en);
    want_mean = average;
    compare("mean", $unsigned(mean), want_mean);
    want_swing = spread;
    compare("swing", swing, want_swing);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 aclk = 1;
      if (!aresetn) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 aclk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    aresetn = 1;
    sample_en = 1; sample = 2 ** (W - 1) - 1; tick(N); sample = ~sample; tick(N + 1); sample = ~sample; tick(N);
    for (int n = 0; n < 900; n++) begin
      aresetn = pick(200) != 0;
      sample_en = chance(75); restart = chance(4); sample = $random(seed);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .W(5), .LOG2N(1)) c1 ();
  tb_case #(.OVERRIDE(1), .W(12), .LOG2N(4)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    $display("Simulation finished, errors: %0d", c0.bad + c1.bad + c2.bad);
    $finish;
  end
endmodule
