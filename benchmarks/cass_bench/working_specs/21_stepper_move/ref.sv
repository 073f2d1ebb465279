module stepper_move (
  input  logic              i_clk, i_rst_n, i_go,
  input  logic signed [7:0] i_target,
  input  logic              i_stop, i_lim_pos, i_lim_neg,
  output logic              o_step, o_dir,
  output logic signed [7:0] o_pos,
  output logic              o_busy, o_done, o_blocked
);
  logic [7:0] taken, left, nearest;
  logic [2:0] waited, gap;
  wire ahead    = i_target > o_pos;
  wire at_limit = o_dir ? i_lim_pos : i_lim_neg;

  // Distance to the nearer end of the move sets the speed.
  always_comb begin
    nearest = taken < left ? taken : left - 8'd1;
    if (nearest > 8'd3) gap = 3'd2;
    else gap = 3'd6 - 3'(nearest);
  end

  always_ff @(posedge i_clk or negedge i_rst_n) begin
    if (!i_rst_n) begin
      {o_step, o_dir, o_busy, o_done, o_blocked} <= '0;
      o_pos  <= '0;
      taken  <= '0;
      left   <= '0;
      waited <= '0;
    end else begin
      o_step <= 1'b0;
      o_done <= 1'b0;
      if (!o_busy) begin
        if (i_go) begin
          o_blocked <= 1'b0;
          if (i_target == o_pos) begin
            o_done <= 1'b1;
          end else begin
            o_busy <= 1'b1;
            o_dir  <= ahead;
            left   <= ahead ? i_target - o_pos : o_pos - i_target;
            taken  <= '0;
            waited <= 3'd1;
          end
        end
      end else if (at_limit || i_stop) begin
        o_busy    <= 1'b0;
        o_blocked <= at_limit;
      end else if (waited != gap) begin
        waited <= waited + 3'd1;
      end else begin
        o_step <= 1'b1;
        o_pos  <= o_dir ? o_pos + 8'sd1 : o_pos - 8'sd1;
        taken  <= taken + 8'd1;
        left   <= left - 8'd1;
        waited <= 3'd1;
        if (left == 8'd1) {o_busy, o_done} <= 2'b01;
      end
    end
  end
endmodule
