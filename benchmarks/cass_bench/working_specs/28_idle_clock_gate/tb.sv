module tb;
  reg clk = 0;
  reg resetb = 0;
  reg busy = 0;
  reg test_mode = 0;
  reg [3:0] linger = 0;
  wire gate_en;
  integer seed = 221745, bad = 0;

  idle_gate dut (
    .clk(clk), .resetb(resetb), .busy(busy), .test_mode(test_mode),
    .linger(linger), .gate_en(gate_en));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer now = 0, last_busy;
  task model_reset;
    last_busy = now;
  endtask
  task model_clock;
    now++;
    if (busy) last_busy = now;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg want_gate_en;
  task check;
    want_gate_en = !(now - last_busy >= linger && !busy && !test_mode);
    compare("gate_en", gate_en, want_gate_en);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!resetb) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (!resetb) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    resetb = 1;
    linger = 15; tick(300);
    resetb = 0; tick(1); resetb = 1; tick(20);
    for (int n = 0; n < 1500; n++) begin
      resetb = pick(100) != 0;
      busy = chance(10); test_mode = chance(10);
      if (chance(25)) linger = $random(seed);
      tick(1);
    end
    $display("Done: %0d mismatches", bad);
    $finish;
  end
endmodule
