`timescale 1ns/1ps
module tb;
  localparam DIV = 3;
  reg clk = 0, rst_n = 1;
  reg in_valid = 0, in_addr = 0, two_stop = 0;
  reg [7:0] in_data = 0;
  reg [1:0] hold = 0;
  wire in_ready, txd, de;
  rs485_tx #(.DIV(DIV)) dut (.clk(clk), .rst_n(rst_n), .in_valid(in_valid), .in_data(in_data),
    .in_addr(in_addr), .two_stop(two_stop), .hold(hold), .in_ready(in_ready), .txd(txd), .de(de));

  integer seed = 33534;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int wave [$];  // one entry per coming cycle: 2 * in_ready + txd
  int now, ones;
  bit took;
  task bit_time(input int v); repeat (DIV) wave.push_back(v); endtask
  task model_reset;
    wave.delete(); took = 1;
  endtask
  task model_step;
    took = in_valid && now >= 2;
    if (took) begin
      if (wave.size() == 0) bit_time(1); else wave.delete();
      bit_time(0);
      ones = in_addr;
      for (int k = 0; k < 8; k++) begin bit_time(in_data[k]); ones += in_data[k]; end
      bit_time(in_addr);
      bit_time(1 - ones % 2);
      repeat (DIV * (1 + two_stop) - 1) wave.push_back(1);
      repeat (DIV * hold + 1) wave.push_back(3);
    end else if (wave.size() > 0) now = wave.pop_front();
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task check_outputs;
    now = 3;
    if (wave.size() > 0) now = wave[0];
    compare("txd", txd, now % 2);
    compare("in_ready", in_ready, now / 2);
    compare("de", de, wave.size() > 0);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (!rst_n) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    in_valid = v0; in_data = v1; in_addr = v2; two_stop = v3; hold = v4;
    tick;
  endtask

  initial begin
    #1 rst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_n = 1;
    tick;
    for (int h = 0; h < 4; h++) begin drive(1, 165 + h, h, h / 2, h); repeat (18 * DIV) drive(0, 0, 0, 0, 0); end
    for (int n = 0; n < 4000; n++) begin
      rst_n = n % 613 != 612;
      if (took || !in_valid) begin
        in_valid = pct(now >= 2 ? 15 : 1);
        {in_data, in_addr, two_stop, hold} = $random(seed);
      end
      tick;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
