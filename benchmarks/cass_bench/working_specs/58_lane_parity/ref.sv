module lane_parity_mon (
  input  logic clk,
  input  logic arst,
  input  logic strobe,
  input  logic [15:0] bus,
  input  logic [1:0] par,
  input  logic [1:0] clr,
  output logic [1:0] sticky
);
  wire even_bad = ^{par[0], bus & 16'h5555};
  wire odd_bad = ~^{par[1], bus & 16'hAAAA};
  always_ff @(posedge clk or posedge arst)
    if (arst) sticky <= 2'b00;
    else sticky <= (sticky & ~clr) | (strobe ? {odd_bad, even_bad} : 2'b00);
endmodule
