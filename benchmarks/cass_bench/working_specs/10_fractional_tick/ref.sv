module frac_tick (
  input  logic       clk, srst, en,
  input  logic [7:0] num, den,
  output logic       strobe
);
  logic [7:0] phase;
  wire [8:0] sum = phase + num;
  always_ff @(posedge clk)
    if (srst) {strobe, phase} <= '0;
    else if (en) {strobe, phase} <= sum >= den ? {1'b1, 8'(sum - den)} : {1'b0, sum[7:0]};
    else strobe <= 1'b0;
endmodule
