module retry_sender #(
  parameter TIMEOUT = 10
) (
  input  logic clk,
  input  logic rst_n,
  input  logic in_valid,
  input  logic [7:0] in_data,
  output logic in_ready,
  output logic tx_valid,
  output logic [7:0] tx_data,
  output logic [2:0] tx_seq,
  input  logic tx_ready,
  input  logic ack_valid,
  input  logic [2:0] ack_seq,
  input  logic ack_nak,
  output logic link_dead
);
  logic [7:0] mem [0:3];
  logic [2:0] oldest, next_free;
  logic [7:0] timer;
  logic [1:0] retries;
  wire [2:0] stored = next_free - oldest;
  wire [2:0] outstanding = tx_seq - oldest;
  wire [2:0] covered = ack_seq - oldest;
  wire legal = ack_valid && outstanding >= covered;
  wire progress = legal && covered != 3'd0;
  wire nak = legal && ack_nak;
  wire waiting = outstanding != 3'd0 && !progress && !nak;
  wire expired = waiting && timer == TIMEOUT - 1;
  wire rewind = nak || expired;
  wire [2:0] oldest_next = legal ? ack_seq : oldest;
  wire accept = in_valid && in_ready;
  assign in_ready = !link_dead && stored < 3'd4;
  assign tx_valid = !link_dead && tx_seq != next_free;
  assign tx_data = tx_valid ? mem[tx_seq[1:0]] : '0;
  always_ff @(posedge clk) begin
    if (accept) mem[next_free[1:0]] <= in_data;
  end
  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      oldest <= '0;
      next_free <= '0;
      tx_seq <= '0;
      timer <= '0;
      retries <= '0;
      link_dead <= 1'b0;
    end else begin
      oldest <= oldest_next;
      if (accept) next_free <= next_free + 3'd1;
      if (rewind) tx_seq <= oldest_next;
      else if (tx_valid && tx_ready) tx_seq <= tx_seq + 3'd1;
      if (waiting && !expired) timer <= timer + 8'd1;
      else timer <= '0;
      if (progress) begin
        retries <= '0;
      end else if (rewind) begin
        retries <= retries + 2'd1;
        if (retries == 2'd2) link_dead <= 1'b1;
      end
    end
  end
endmodule
