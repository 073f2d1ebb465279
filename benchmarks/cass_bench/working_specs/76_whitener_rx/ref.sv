module dewhiten (
  input  logic clk_i,
  input  logic rst_i,
  input  logic en_i,
  input  logic raw_i,
  input  logic line_i,
  output logic data_o
);
  logic [9:0] past;
  wire mask = !raw_i && (past[2] ^ past[9]);
  always_ff @(posedge clk_i)
    if (rst_i) {past, data_o} <= {10'h3FF, 1'b0};
    else if (en_i) {past, data_o} <= {past[8:0], line_i, line_i ^ mask};
endmodule
