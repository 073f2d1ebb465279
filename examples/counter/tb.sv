module tb;
  logic clk = 0, rst = 1, en = 0;
  logic [7:0] count, expected = 0;
  int errors = 0;

  counter dut (.clk, .rst, .en, .count);

  always #5 clk = ~clk;
  always @(posedge clk) expected <= rst ? 0 : expected + en;

  initial begin
    for (int cycle = 0; cycle < 600; cycle++) begin
      @(negedge clk);
      rst = cycle == 500;
      en = cycle % 7 != 0;
      #1;
      if (count !== expected) begin
        if (errors++ < 5) $display("MISMATCH on count: expected %0d, got %0d", expected, count);
      end
    end
    $display("%0d errors", errors);
    $finish;
  end
endmodule
