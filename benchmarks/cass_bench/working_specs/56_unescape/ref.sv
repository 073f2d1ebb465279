module msg_unstuff (
  input  logic clk,
  input  logic rst_n,
  input  logic rx_stb,
  input  logic [7:0] rx_byte,
  output logic out_stb,
  output logic [7:0] out_byte,
  output logic out_first,
  output logic msg_end,
  output logic msg_err
);
  logic hunting, escaped, started;
  wire legal = rx_byte == 8'h5A || rx_byte == 8'hA3;
  always_ff @(posedge clk) begin
    {out_stb, out_first, msg_end, msg_err} <= '0;
    if (!rst_n) begin
      hunting <= 1'b1;
      {escaped, started, out_byte} <= '0;
    end else if (rx_stb && rx_byte == 8'hA5) begin
      msg_err <= escaped;
      msg_end <= started && !escaped && !hunting;
      {hunting, escaped, started} <= '0;
    end else if (rx_stb && !hunting) begin
      escaped <= !escaped && rx_byte == 8'h5C;
      if (escaped && !legal) {hunting, msg_err} <= 2'b11;
      else if (escaped || rx_byte != 8'h5C) begin
        {out_stb, out_first, started} <= {1'b1, !started, 1'b1};
        out_byte <= escaped ? ~rx_byte : rx_byte;
      end
    end
  end
endmodule
