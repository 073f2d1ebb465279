module snoop_resp (
  input  logic [1:0] line_st,
  input  logic [1:0] snp_op,
  output logic [1:0] next_st,
  output logic supply,
  output logic wr_back
);
  wire gone = snp_op[1] || line_st == 2'b00;
  assign next_st = gone ? 2'b00 : snp_op[0] ? 2'b01 : line_st;
  assign supply = line_st[1] && snp_op != 2'b11;
  assign wr_back = line_st == 2'b10 && snp_op == 2'b01;
endmodule
