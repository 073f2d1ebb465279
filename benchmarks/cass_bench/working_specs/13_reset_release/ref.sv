module reset_release #(parameter GAP = 3) (
  input  logic clk_i, por_ni, sw_rst_i,
  output logic bus_rst_no, cpu_rst_no
);
  logic [GAP+1:0] chain;
  assign {cpu_rst_no, bus_rst_no} = {chain[GAP + 1], chain[1]};
  always_ff @(posedge clk_i or negedge por_ni)
    if (!por_ni) chain <= '0;
    else chain <= sw_rst_i ? '0 : {chain[GAP:0], 1'b1};
endmodule
