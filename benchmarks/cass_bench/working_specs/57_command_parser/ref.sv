module cmd_parser #(
  parameter GAP = 6
) (
  input  logic clock,
  input  logic reset,
  input  logic byte_en,
  input  logic [7:0] byte_in,
  input  logic cmd_ack,
  output logic cmd_pending,
  output logic [4:0] cmd_op,
  output logic [31:0] cmd_arg,
  output logic [2:0] problem
);
  typedef enum logic [1:0] {HUNT, HEADER, BODY} state_t;
  state_t state;
  logic [4:0] op;
  logic [2:0] length, count;
  logic [31:0] arg;
  logic [7:0] sum, quiet;
  wire [7:0] new_sum = sum + byte_in;
  always_ff @(posedge clock or posedge reset) begin
    if (reset) begin
      state <= HUNT;
      {op, length, count, sum, quiet} <= '0;
      arg <= '0;
      {cmd_pending, cmd_op, cmd_arg, problem} <= '0;
    end else begin
      problem <= 3'd0;
      quiet <= byte_en ? 8'd0 : quiet + 8'd1;
      if (cmd_ack) cmd_pending <= 1'b0;
      if (!byte_en) begin
        if (state != HUNT && quiet == GAP - 1) begin
          state <= HUNT;
          problem <= 3'd3;
        end
      end else if (state == HUNT) begin
        if (byte_in == 8'hC3) state <= HEADER;
      end else if (state == HEADER) begin
        {op, length} <= byte_in;
        sum <= byte_in;
        count <= '0;
        arg <= '0;
        if (byte_in[2:0] > 3'd4) begin
          state <= HUNT;
          problem <= 3'd1;
        end else state <= BODY;
      end else if (count != length) begin
        arg[8*count[1:0] +: 8] <= byte_in;
        count <= count + 3'd1;
        sum <= new_sum;
      end else begin
        state <= HUNT;
        if (new_sum != 8'hFF) problem <= 3'd2;
        else if (cmd_pending && !cmd_ack) problem <= 3'd4;
        else begin
          cmd_pending <= 1'b1;
          cmd_op <= op;
          cmd_arg <= arg;
        end
      end
    end
  end
endmodule
