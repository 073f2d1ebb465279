module credit_gate #(
  parameter CREDITS = 6
) (
  input  logic clk,
  input  logic rst,
  input  logic want,
  input  logic [1:0] cost,
  input  logic [1:0] refund,
  output logic go,
  output logic [3:0] avail
);
  wire [4:0] balance = avail + refund - (go ? cost + 5'd1 : 5'd0);
  assign go = want && avail > cost;
  always_ff @(posedge clk)
    if (rst || balance > CREDITS) avail <= CREDITS;
    else avail <= balance[3:0];
endmodule
