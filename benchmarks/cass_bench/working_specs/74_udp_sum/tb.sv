`timescale 1ns/1ps
module tb;
  reg clk = 0, arst_n = 1;
  reg d_valid = 0, d_last = 0, d_skip = 0;
  reg [7:0] d = 0;
  reg [15:0] preload = 0;
  wire csum_valid;
  wire [15:0] csum;
  csum16_bytes dut (.clk(clk), .arst_n(arst_n), .d_valid(d_valid), .d(d), .d_last(d_last), .d_skip(d_skip),
    .preload(preload), .csum_valid(csum_valid), .csum(csum));

  integer seed = 28392, bad = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int position, total, answer;
  bit fresh;
  task model_reset;
    position = 0; answer = 0; fresh = 0;
  endtask
  task model_step;
    fresh = d_valid && d_last;
    if (d_valid) begin
      if (position == 0) total = preload;
      if (!d_skip) total += position % 2 ? d : d * 256;
      position++;
    end
    if (fresh) begin answer = 65535 - total % 65535; position = 0; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $display("FAIL t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("csum_valid", csum_valid, fresh);
    compare("csum", csum, answer);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    if (!arst_n) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!arst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    d_valid = v0; d = v1; d_last = v2; d_skip = v3; preload = v4;
    cycle;
  endtask

  initial begin
    #1 arst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    arst_n = 1;
    cycle;
    drive(1, 0, 1, 0, 0); drive(1, 255, 1, 0, 255); drive(1, 255, 1, 0, 254);
    repeat (40) drive(1, 255, 0, 0, 65535); drive(1, 1, 1, 0, 0); drive(1, 9, 1, 1, 1);
    for (int n = 0; n < 2000; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      arst_n = n % 197 != 196;
      d_valid = pct(80); d_last = pct(pa / 3); d_skip = pct(12); {d, preload} = $random(seed);
      cycle;
    end
    if (bad == 0) $display("PASS"); else $display("FAIL: %0d checks", bad);
    $finish;
  end
endmodule
