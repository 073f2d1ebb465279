module lane_enables (
  input  logic req,
  input  logic [1:0] size,
  input  logic [1:0] offs,
  output logic [3:0] be_n,
  output logic fault
);
  wire [2:0] last_byte = {1'b0, offs} + {1'b0, size};
  wire [3:0] lanes = 4'b1111 << (2'd3 - size);
  assign fault = req && last_byte > 3'd3;
  assign be_n = req && !fault ? ~(lanes >> offs) : 4'b1111;
endmodule
