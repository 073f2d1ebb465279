module sticky_status #(parameter N = 6) (
  input  logic         pclk, presetn,
  input  logic [N-1:0] hw_set,
  input  logic         sw_wr,
  input  logic [N-1:0] sw_wdata, irq_mask,
  output logic [N-1:0] status,
  output logic         irq
);
  wire [N-1:0] cleared = sw_wr ? sw_wdata : '0;
  assign irq = (status & ~irq_mask) != 0;
  always_ff @(posedge pclk or negedge presetn)
    if (!presetn) status <= '0;
    else status <= (status & ~cleared) | hw_set;
endmodule
