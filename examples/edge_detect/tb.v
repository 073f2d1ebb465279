module tb;
  reg clk = 0, rst_n = 1, level = 0, was;
  wire pulse;
  integer i, seed = 7;

  edge_detect dut (.clk(clk), .rst_n(rst_n), .level(level), .pulse(pulse));

  always #5 clk = ~clk;
  always @(posedge clk or negedge rst_n) was <= rst_n ? level : 1'b0;

  initial begin
    #1 rst_n = 0;
    for (i = 0; i < 300; i = i + 1) begin
      @(negedge clk);
      rst_n = i % 11 != 10;
      level = $random(seed);
      #1 if (pulse !== (level && !was)) $error("pulse: expected %b, got %b", level && !was, pulse);
    end
    $finish;
  end
endmodule
