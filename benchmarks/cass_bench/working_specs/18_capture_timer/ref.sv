module cc_timer (
  input  logic       clk_i, rst_ni, we_i,
  input  logic [2:0] addr_i,
  input  logic [7:0] wdata_i,
  output logic [7:0] rdata_o,
  input  logic       cap_i,
  output logic       irq_o
);
  logic       run, oneshot, falling, cap_q;
  logic [2:0] div, prescale, flags, ien;
  logic [7:0] count, top, capt;

  wire tick    = run && prescale == div;
  wire wrap    = tick && count == top;
  wire capture = cap_i != cap_q && cap_i != falling;
  wire [2:0] raised  = {capture && flags[1], capture && !flags[1], wrap};
  wire [2:0] cleared = we_i && addr_i == 3'd4 ? wdata_i[2:0] : 3'd0;
  assign irq_o = (flags & ien) != 3'd0;

  always_comb
    case (addr_i)
      3'd0:    rdata_o = {2'b0, div, falling, oneshot, run};
      3'd1:    rdata_o = count;
      3'd2:    rdata_o = top;
      3'd3:    rdata_o = capt;
      3'd4:    rdata_o = {5'b0, flags};
      3'd5:    rdata_o = {5'b0, ien};
      default: rdata_o = '0;
    endcase

  always_ff @(posedge clk_i or negedge rst_ni)
    if (!rst_ni) begin
      {div, falling, oneshot, run} <= '0;
      {prescale, flags, ien, cap_q} <= '0;
      count <= '0;
      capt  <= '0;
      top   <= 8'hFF;
    end else begin
      cap_q    <= cap_i;
      prescale <= run && !tick ? prescale + 3'd1 : 3'd0;
      flags    <= (flags & ~cleared) | raised;
      if (tick) count <= wrap ? 8'd0 : count + 8'd1;
      if (wrap && oneshot) run <= 1'b0;
      if (raised[1]) capt <= count;
      if (we_i)
        case (addr_i)
          3'd0: begin
            {div, falling, oneshot, run} <= wdata_i[5:0];
            prescale <= '0;
          end
          3'd1: count <= wdata_i;
          3'd2: top <= wdata_i;
          3'd5: ien <= wdata_i[2:0];
          default: ;
        endcase
    end
endmodule
