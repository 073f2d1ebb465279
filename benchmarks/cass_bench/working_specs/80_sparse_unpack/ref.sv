module keep_unpack (
  input  logic clk,
  input  logic rst_n,
  input  logic s_valid,
  output logic s_ready,
  input  logic [31:0] s_data,
  input  logic [3:0] s_keep,
  input  logic s_last,
  output logic m_valid,
  input  logic m_ready,
  output logic [7:0] m_data,
  output logic m_last
);
  logic [31:0] word;
  logic [3:0] todo;
  logic last;
  wire [1:0] lane = todo[3] ? 2'd3 : todo[2] ? 2'd2 : todo[1] ? 2'd1 : 2'd0;
  wire [3:0] rest = todo & ~(4'd1 << lane);
  wire pad = s_last && s_keep == 4'd0;
  assign m_valid = todo != 4'd0;
  assign m_data = m_valid ? word[8*lane +: 8] : 8'd0;
  assign m_last = m_valid && last && rest == 4'd0;
  assign s_ready = !m_valid || (m_ready && rest == 4'd0);
  always_ff @(posedge clk) begin
    if (!rst_n) begin
      {word, todo, last} <= '0;
    end else if (s_valid && s_ready) begin
      word <= pad ? '0 : s_data;
      todo <= pad ? 4'd1 : s_keep;
      last <= s_last;
    end else if (m_ready) begin
      todo <= rest;
    end
  end
endmodule
