module pkt_merge2 (
  input  logic clk,
  input  logic reset,
  input  logic a_valid,
  input  logic [7:0] a_data,
  input  logic a_last,
  output logic a_ready,
  input  logic b_valid,
  input  logic [7:0] b_data,
  input  logic b_last,
  output logic b_ready,
  output logic m_valid,
  output logic [7:0] m_data,
  output logic m_last,
  output logic m_src,
  input  logic m_ready
);
  logic owned, favoured;
  assign m_src = owned || a_valid == b_valid ? favoured : b_valid;
  assign m_valid = m_src ? b_valid : a_valid;
  assign m_data = m_src ? b_data : a_data;
  assign m_last = m_src ? b_last : a_last;
  assign a_ready = m_ready && !m_src;
  assign b_ready = m_ready && m_src;
  always_ff @(posedge clk or posedge reset) begin
    if (reset) begin
      owned <= 1'b0;
      favoured <= 1'b1;
    end else if (m_valid && m_ready && m_last) begin
      owned <= 1'b0;
      favoured <= !m_src;
    end else if (m_valid) begin
      owned <= 1'b1;
      favoured <= m_src;
    end
  end
endmodule
