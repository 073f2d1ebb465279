module keypad_scan (
  input  logic       clk, rst_n,
  input  logic [2:0] row_n,
  output logic [3:0] col_n, key,
  output logic       down, press, release_evt, jam
);
  logic [2:0]  phase;
  logic [11:0] partial, frame, previous;
  logic [3:0]  code, closed;
  wire [1:0] column = phase[2:1];
  wire       sample = phase[0];
  wire [11:0] in_column = {3'b0, !row_n[2], 3'b0, !row_n[1], 3'b0, !row_n[0]};
  assign col_n = ~(4'd1 << column);
  assign frame = partial | (in_column << column);

  always_comb begin
    code   = '0;
    closed = '0;
    for (int k = 0; k < 12; k++) begin
      if (frame[k]) begin
        code   = 4'(k);
        closed = closed + 4'd1;
      end
    end
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      phase    <= '0;
      partial  <= '0;
      previous <= '0;
      key      <= '0;
      {down, press, release_evt, jam} <= '0;
    end else begin
      phase       <= phase + 3'd1;
      press       <= 1'b0;
      release_evt <= 1'b0;
      if (phase == 3'd7) begin
        partial  <= '0;
        previous <= frame;
        jam      <= closed > 4'd1;
        if (down) begin
          if (!frame[key] && !previous[key]) begin
            down        <= 1'b0;
            release_evt <= 1'b1;
          end
        end else if (closed == 4'd1 && frame == previous) begin
          key   <= code;
          down  <= 1'b1;
          press <= 1'b1;
        end
      end else if (sample) begin
        partial <= frame;
      end
    end
  end
endmodule
