module rom_cache (
  input  logic i_clk,
  input  logic i_rst,
  input  logic i_req,
  input  logic [7:0] i_addr,
  input  logic i_flush,
  output logic o_busy,
  output logic o_ack,
  output logic [15:0] o_data,
  output logic o_mem_req,
  output logic [7:0] o_mem_addr,
  input  logic i_mem_ack,
  input  logic [15:0] i_mem_data,
  output logic [3:0] o_misses
);
  typedef enum logic [1:0] {IDLE, FIRST, SECOND} state_t;
  state_t state;
  logic [15:0] words [0:7];
  logic [4:0] tags [0:3];
  logic [3:0] valid;
  logic stale;
  wire [1:0] line = i_addr[2:1];
  wire [1:0] fill_line = o_mem_addr[2:1];
  wire hit = valid[line] && tags[line] == i_addr[7:3] && !i_flush;
  assign o_busy = state != IDLE;
  assign o_mem_req = o_busy;
  always_ff @(posedge i_clk) begin
    if (i_rst) begin
      state <= IDLE;
      valid <= '0;
      stale <= 1'b0;
      o_ack <= 1'b0;
      o_misses <= '0;
      {o_data, o_mem_addr} <= '0;
    end else begin
      o_ack <= 1'b0;
      if (o_busy && i_mem_ack) words[o_mem_addr[2:0]] <= i_mem_data;
      if (i_flush) stale <= 1'b1;
      case (state)
        IDLE: if (i_req && hit) begin
          o_ack <= 1'b1;
          o_data <= words[i_addr[2:0]];
        end else if (i_req) begin
          state <= FIRST;
          stale <= 1'b0;
          o_mem_addr <= i_addr;
          if (o_misses != 4'd15) o_misses <= o_misses + 4'd1;
        end
        FIRST: if (i_mem_ack) begin
          state <= SECOND;
          o_ack <= 1'b1;
          o_data <= i_mem_data;
          o_mem_addr <= o_mem_addr ^ 8'd1;
        end
        default: if (i_mem_ack) begin
          state <= IDLE;
          tags[fill_line] <= o_mem_addr[7:3];
          valid[fill_line] <= !stale;
        end
      endcase
      if (i_flush) valid <= '0;
    end
  end
endmodule
