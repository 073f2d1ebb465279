module circ_addr (
  input  logic [11:0]       ptr, base,
  input  logic [7:0]        len,
  input  logic signed [7:0] step,
  output logic [11:0]       next_ptr,
  output logic              wrapped
);
  wire [11:0] moved  = ptr + {{4{step[7]}}, step};
  wire [11:0] offset = moved - base;
  assign wrapped  = len != 8'd0 && offset >= len;
  assign next_ptr = !wrapped ? moved : step[7] ? moved + len : moved - len;
endmodule
