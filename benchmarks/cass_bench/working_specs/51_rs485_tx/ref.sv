module rs485_tx #(
  parameter DIV = 4
) (
  input  logic clk,
  input  logic rst_n,
  input  logic in_valid,
  input  logic [7:0] in_data,
  input  logic in_addr,
  input  logic two_stop,
  input  logic [1:0] hold,
  output logic in_ready,
  output logic txd,
  output logic de
);
  typedef enum logic [2:0] {IDLE, LEAD, BITS, STOP, HOLD} phase_t;
  phase_t phase;
  logic [7:0] timer;
  logic [10:0] shifter;
  logic [3:0] bits_left;
  logic [1:0] hold_left;
  logic extra_stop;
  wire bit_end = timer == DIV - 1;
  wire parity = ~^{in_addr, in_data};
  assign de = phase != IDLE;
  assign txd = phase == BITS ? shifter[0] : 1'b1;
  assign in_ready = phase == IDLE || phase == HOLD || (phase == STOP && !extra_stop && bit_end);
  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      phase <= IDLE;
      {timer, shifter, bits_left, hold_left, extra_stop} <= '0;
    end else if (in_valid && in_ready) begin
      if (de) phase <= BITS;
      else phase <= LEAD;
      timer <= '0;
      shifter <= {parity, in_addr, in_data, 1'b0};
      bits_left <= 4'd10;
      hold_left <= hold;
      extra_stop <= two_stop;
    end else if (!bit_end) begin
      timer <= timer + 8'd1;
    end else begin
      timer <= '0;
      case (phase)
        LEAD: phase <= BITS;
        BITS: begin
          shifter <= shifter >> 1;
          bits_left <= bits_left - 4'd1;
          if (bits_left == 4'd0) phase <= STOP;
        end
        STOP: begin
          if (extra_stop) extra_stop <= 1'b0;
          else if (hold_left == 2'd0) phase <= IDLE;
          else phase <= HOLD;
        end
        HOLD: begin
          hold_left <= hold_left - 2'd1;
          if (hold_left == 2'd1) phase <= IDLE;
        end
        default: ;
      endcase
    end
  end
endmodule
