module wb_hole (
  input  logic CLK_I,
  input  logic RST_I,
  input  logic CYC_I,
  input  logic STB_I,
  input  logic [2:0] HIT_I,
  input  logic [9:0] ADR_I,
  output logic ERR_O,
  output logic [9:0] BAD_O
);
  wire miss = CYC_I && STB_I && HIT_I == 3'd0 && !ERR_O;
  always_ff @(posedge CLK_I)
    if (RST_I) {ERR_O, BAD_O} <= '0;
    else if (miss) {ERR_O, BAD_O} <= {1'b1, ADR_I};
    else ERR_O <= 1'b0;
endmodule
