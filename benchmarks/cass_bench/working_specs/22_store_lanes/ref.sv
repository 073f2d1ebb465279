module store_lanes (
  input  logic [1:0]  offset, size,
  input  logic [31:0] value,
  output logic [3:0]  lanes,
  output logic [31:0] bus,
  output logic        trap
);
  wire [3:0] bytes = 4'd1 << size;
  wire [3:0] spare = 4'd4 - bytes - offset;
  assign trap  = bytes + offset > 4;
  assign lanes = trap ? 4'b0 : ~(4'hF << bytes) << spare;
  assign bus   = trap ? 32'b0 : (value & ~(32'hFFFFFFFF << 8 * bytes)) << 8 * spare;
endmodule
