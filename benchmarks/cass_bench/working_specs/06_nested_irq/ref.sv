module nested_irq (
  input  logic       clk, reset,
  input  logic [5:0] src, edge_mode, enable,
  input  logic       claim, eoi,
  output logic [5:0] pending, active,
  output logic       irq,
  output logic [2:0] irq_id,
  output logic       spurious
);
  localparam logic [2:0] NONE = 3'd7;
  logic [5:0] src_q, claimed, ended, pending_d;
  logic [2:0] best, running;

  function automatic logic [2:0] most_urgent(input logic [5:0] bits);
    casez (bits)
      6'b?????1: most_urgent = 3'd0;
      6'b????10: most_urgent = 3'd1;
      6'b???100: most_urgent = 3'd2;
      6'b??1000: most_urgent = 3'd3;
      6'b?10000: most_urgent = 3'd4;
      6'b100000: most_urgent = 3'd5;
      default:   most_urgent = NONE;
    endcase
  endfunction

  assign best    = most_urgent(pending & enable);
  assign running = most_urgent(active);
  assign irq     = best < running;
  assign irq_id  = irq ? best : NONE;

  always_comb begin
    claimed = '0;
    ended   = '0;
    if (claim && irq) claimed = 6'd1 << best;
    if (eoi) ended = 6'd1 << running;
  end

  wire [5:0] rose    = src & ~src_q;
  wire [5:0] latched = rose | (pending & ~claimed);
  assign pending_d = (edge_mode & latched) | (~edge_mode & src);
  wire bad_claim = claim && !irq;
  wire bad_eoi   = eoi && running == NONE;

  always_ff @(posedge clk) begin
    if (reset) begin
      src_q    <= '0;
      pending  <= '0;
      active   <= '0;
      spurious <= 1'b0;
    end else begin
      src_q    <= src;
      pending  <= pending_d;
      active   <= (active & ~ended) | claimed;
      spurious <= bad_claim || bad_eoi;
    end
  end
endmodule
