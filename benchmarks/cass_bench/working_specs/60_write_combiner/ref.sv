module wc_queue (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic w_valid_i,
  input  logic [5:0] w_addr_i,
  input  logic [15:0] w_data_i,
  input  logic [1:0] w_be_i,
  output logic w_ready_o,
  output logic m_valid_o,
  output logic [5:0] m_addr_o,
  output logic [15:0] m_data_o,
  output logic [1:0] m_be_o,
  input  logic m_ready_i,
  input  logic [5:0] s_addr_i,
  output logic [15:0] s_data_o,
  output logic [1:0] s_be_o
);
  // Entry 0, in the low bits, is the oldest.
  logic [17:0] addr, addr_n;
  logic [47:0] data, data_n;
  logic [5:0] be, be_n;
  logic [1:0] count;
  wire [1:0] newest = count == 2'd3 ? 2'd2 : 2'd1;
  wire combine = count >= 2'd2 && addr[6*newest +: 6] == w_addr_i;
  wire accept = w_valid_i && w_ready_o;
  wire drain = m_valid_o && m_ready_i;
  wire [1:0] slot = combine ? newest : count;
  assign w_ready_o = count != 2'd3 || combine;
  assign m_valid_o = count != 2'd0;
  assign m_addr_o = addr[5:0];
  assign m_data_o = data[15:0];
  assign m_be_o = be[1:0];
  always @* begin
    {addr_n, data_n, be_n} = {addr, data, be};
    for (int e = 0; e < 3; e++)
      for (int b = 0; b < 2; b++)
        if (accept && slot == e && w_be_i[b]) begin
          addr_n[6*e +: 6] = w_addr_i;
          data_n[16*e+8*b +: 8] = w_data_i[8*b +: 8];
          be_n[2*e+b] = 1'b1;
        end
    if (drain) begin
      addr_n = addr_n >> 6;
      data_n = data_n >> 16;
      be_n = be_n >> 2;
    end
  end
  always @* begin
    {s_data_o, s_be_o} = '0;
    for (int e = 0; e < 3; e++)
      for (int b = 0; b < 2; b++)
        if (be[2*e+b] && addr[6*e +: 6] == s_addr_i) begin
          s_data_o[8*b +: 8] = data[16*e+8*b +: 8];
          s_be_o[b] = 1'b1;
        end
  end
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {addr, data, be, count} <= '0;
    end else begin
      {addr, data, be} <= {addr_n, data_n, be_n};
      count <= count + (accept && !combine) - drain;
    end
  end
endmodule
