module snap_trim (
  input  logic clk,
  input  logic rst,
  input  logic [3:0] snap,
  input  logic s_tvalid,
  input  logic s_tlast,
  input  logic [7:0] s_tdata,
  output logic s_tready,
  output logic m_tvalid,
  output logic m_tlast,
  output logic m_tuser,
  output logic [7:0] m_tdata,
  input  logic m_tready
);
  logic mid_packet, discarding;
  logic [3:0] remaining;
  wire [3:0] budget = mid_packet ? remaining : snap;
  wire cut = budget == 4'd1 && !s_tlast;
  assign s_tready = discarding || !m_tvalid || m_tready;
  always_ff @(posedge clk) begin
    if (rst) begin
      {mid_packet, discarding, remaining, m_tvalid, m_tlast, m_tuser, m_tdata} <= '0;
    end else begin
      if (m_tready) m_tvalid <= 1'b0;
      if (s_tvalid && s_tready) begin
        mid_packet <= !s_tlast;
        remaining <= budget == 4'd0 ? 4'd0 : budget - 4'd1;
        discarding <= cut || (discarding && !s_tlast);
        if (!discarding) begin
          m_tvalid <= 1'b1;
          {m_tlast, m_tuser, m_tdata} <= {s_tlast || cut, cut, s_tdata};
        end
      end
    end
  end
endmodule
