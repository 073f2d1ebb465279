module quad_position (
  input  logic       i_clk, i_rst, i_a, i_b, i_index,
  input  logic [9:0] i_max,
  output logic [9:0] o_pos,
  output logic       o_dir, o_skip
);
  logic a_q, b_q;
  wire a_moved = i_a != a_q;
  wire b_moved = i_b != b_q;
  wire forward = i_a != b_q;
  always_ff @(posedge i_clk) begin
    {a_q, b_q} <= {i_a, i_b};
    if (i_rst) begin
      o_pos  <= '0;
      o_dir  <= 1'b0;
      o_skip <= 1'b0;
    end else begin
      o_skip <= a_moved && b_moved;
      if (a_moved ^ b_moved) begin
        o_dir <= forward;
        if (i_index && !i_a && !i_b) o_pos <= '0;
        else if (forward) o_pos <= o_pos >= i_max ? 10'd0 : o_pos + 10'd1;
        else o_pos <= o_pos == 10'd0 ? i_max : o_pos - 10'd1;
      end
    end
  end
endmodule
