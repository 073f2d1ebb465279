module vec_magnitude (
  input  logic              clk, rst_n, start, cancel, nearest,
  input  logic signed [7:0] i_in, q_in,
  output logic              busy, done,
  output logic [7:0]        mag,
  output logic              exact, overrun
);
  logic signed [7:0] i_q, q_q;
  logic        round;
  logic [3:0]  phase;
  logic [15:0] rest, root, place;
  wire signed [15:0] i_sq = i_q * i_q;
  wire signed [15:0] q_sq = q_q * q_q;
  wire [15:0] trial = root + place;

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      busy    <= 1'b0;
      done    <= 1'b0;
      mag     <= '0;
      exact   <= 1'b0;
      overrun <= 1'b0;
    end else begin
      done <= 1'b0;
      if (!busy) begin
        if (start && !cancel) begin
          busy    <= 1'b1;
          overrun <= 1'b0;
          i_q     <= i_in;
          q_q     <= q_in;
          round   <= nearest;
          phase   <= 4'd1;
        end
      end else begin
        if (start) overrun <= 1'b1;
        phase <= phase + 4'd1;
        if (cancel) begin
          busy <= 1'b0;
        end else if (phase == 4'd1) begin
          rest  <= i_sq + q_sq;
          root  <= '0;
          place <= 16'h4000;
        end else if (phase == 4'd10) begin
          busy  <= 1'b0;
          done  <= 1'b1;
          mag   <= root[7:0] + {7'b0, round && rest > root};
          exact <= rest == 16'd0;
        end else begin
          if (rest >= trial) rest <= rest - trial;
          root  <= rest >= trial ? (root >> 1) + place : root >> 1;
          place <= place >> 2;
        end
      end
    end
  end
endmodule
