module mcast_fork #(
  parameter N = 3
) (
  input  logic src_valid,
  output logic src_ready,
  input  logic [N-1:0] dst_sel,
  output logic [N-1:0] dst_valid,
  input  logic [N-1:0] dst_ready,
  output logic dropped
);
  wire [N-1:0] blocked = dst_sel & ~dst_ready;
  assign src_ready = blocked == '0;
  assign dst_valid = src_valid && src_ready ? dst_sel : '0;
  assign dropped = src_valid && dst_sel == '0;
endmodule
