module ingress_policer #(
  parameter C_MAX = 40,
  parameter E_MAX = 24
) (
  input  logic core_clk,
  input  logic core_rst_n,
  input  logic refill,
  input  logic [3:0] rate,
  input  logic pkt,
  input  logic [5:0] pkt_len,
  input  logic pkt_demoted,
  output logic [1:0] colour,
  output logic [7:0] c_level,
  output logic [7:0] e_level
);
  wire green = pkt && !pkt_demoted && c_level >= pkt_len;
  wire yellow = pkt && !green && e_level >= pkt_len;
  wire [8:0] c_sum = c_level - (green ? pkt_len : 6'd0) + (refill ? rate : 4'd0);
  wire [8:0] spill = c_sum > C_MAX ? c_sum - C_MAX : 9'd0;
  wire [8:0] e_sum = e_level - (yellow ? pkt_len : 6'd0) + spill;
  always_ff @(posedge core_clk) begin
    if (!core_rst_n) begin
      colour <= 2'd0;
      c_level <= C_MAX;
      e_level <= E_MAX;
    end else begin
      c_level <= c_sum - spill;
      e_level <= e_sum > E_MAX ? E_MAX : e_sum;
      if (!pkt) colour <= 2'd0;
      else if (green) colour <= 2'd1;
      else if (yellow) colour <= 2'd2;
      else colour <= 2'd3;
    end
  end
endmodule
