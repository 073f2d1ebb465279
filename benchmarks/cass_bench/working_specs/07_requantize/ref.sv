module requantize (
  input  logic signed [15:0] acc,
  output logic signed [7:0]  q,
  output logic               clipped
);
  wire round_up = acc[3] && (acc[4] || acc[2:0] != 3'd0);
  wire signed [15:0] rounded = (acc >>> 4) + (round_up ? 16'sd1 : 16'sd0);
  assign clipped = rounded > 127 || rounded < -127;
  assign q = !clipped ? rounded[7:0] : acc[15] ? -8'sd127 : 8'sd127;
endmodule
