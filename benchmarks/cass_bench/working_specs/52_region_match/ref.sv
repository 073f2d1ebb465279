module region_match #(
  parameter AW = 16
) (
  input  logic [AW-1:0] addr_i,
  input  logic write_i,
  input  logic [AW-1:0] base_i,
  input  logic [3:0] log_size_i,
  input  logic [1:0] perm_i,
  output logic sel_o,
  output logic deny_o,
  output logic [AW-1:0] offset_o
);
  wire [AW-1:0] upper = {AW{1'b1}} << log_size_i;
  wire match = log_size_i != 4'd0 && ((addr_i ^ base_i) & upper) == '0;
  assign sel_o = match && perm_i[write_i];
  assign deny_o = match && !perm_i[write_i];
  assign offset_o = sel_o ? addr_i & ~upper : '0;
endmodule
