module tb_case #(parameter OVERRIDE = 0, parameter SHIFT = 3);
  reg finished = 0;
  reg clk = 0;
  reg reset_n = 0;
  reg stb = 0;
  reg [9:0] x = 0;
  wire [9:0] y;
  integer seed = 150474, bad = 0;

  if (OVERRIDE) begin : g_override
    leaky_avg #(.SHIFT(SHIFT)) dut (
      .clk(clk), .reset_n(reset_n), .stb(stb), .x(x),
      .y(y));
  end else begin : g_default
    leaky_avg dut (
      .clk(clk), .reset_n(reset_n), .stb(stb), .x(x),
      .y(y));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer total, samples;
  task model_reset;
    total = 0; samples = 0;
  endtask
  task model_clock;
    if (stb) begin
      total += samples == 0 ? x * 2 ** SHIFT : x - total / 2 ** SHIFT;
      samples++;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg [9:0] want_y;
  task check;
    want_y = total / 2 ** SHIFT;
    compare("y", y, want_y);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (!reset_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    reset_n = 1;
    tick(2); stb = 1; x = 1023; tick(10); x = 0; tick(70); x = 1023; tick(70);
    for (int n = 0; n < 800; n++) begin
      reset_n = pick(100) != 0;
      stb = chance(65); x = $random(seed);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .SHIFT(1)) c1 ();
  tb_case #(.OVERRIDE(1), .SHIFT(6)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    $display("Simulation finished, errors: %0d", c0.bad + c1.bad + c2.bad);
    $finish;
  end
endmodule
