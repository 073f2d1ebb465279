module trap_unit (
  input  logic        clk_i, rst_i,
  input  logic [1:0]  csr_op_i,
  input  logic [2:0]  csr_addr_i,
  input  logic [15:0] csr_wdata_i, pc_i,
  input  logic        exc_i,
  input  logic [2:0]  exc_code_i, irq_i,
  input  logic        eret_i,
  output logic [15:0] csr_rdata_o,
  output logic        jump_o,
  output logic [15:0] jump_pc_o
);
  logic        ie, pie, by_line, was_irq;
  logic [2:0]  mask, code;
  logic [11:0] base;
  logic [14:0] epc;
  logic [15:0] written;

  wire [2:0] live = irq_i & mask;
  wire [1:0] line = live[2] ? 2'd2 : {1'b0, live[1]};
  wire take_irq   = ie && live != 3'd0 && !exc_i;
  wire trap       = exc_i || take_irq;
  wire [1:0] slot = take_irq && by_line ? line + 2'd1 : 2'd0;
  assign jump_o    = trap || eret_i;
  assign jump_pc_o = trap ? {base, slot, 2'b00} : eret_i ? {epc, 1'b0} : 16'd0;

  always_comb begin
    case (csr_addr_i)
      3'd0:    csr_rdata_o = {14'b0, pie, ie};
      3'd1:    csr_rdata_o = {13'b0, mask};
      3'd2:    csr_rdata_o = {base, 3'b0, by_line};
      3'd3:    csr_rdata_o = {epc, 1'b0};
      3'd4:    csr_rdata_o = {was_irq, 12'b0, code};
      default: csr_rdata_o = '0;
    endcase
    case (csr_op_i)
      2'd2:    written = csr_rdata_o | csr_wdata_i;
      2'd3:    written = csr_rdata_o & ~csr_wdata_i;
      default: written = csr_wdata_i;
    endcase
  end

  always_ff @(posedge clk_i)
    if (rst_i) begin
      {ie, pie, by_line, was_irq, mask, code, base, epc} <= '0;
    end else if (trap) begin
      {pie, ie} <= {ie, 1'b0};
      epc       <= pc_i[15:1];
      was_irq   <= take_irq;
      code      <= take_irq ? {1'b0, line} : exc_code_i;
    end else if (eret_i) begin
      {pie, ie} <= {1'b1, pie};
    end else if (csr_op_i != 2'd0) begin
      case (csr_addr_i)
        3'd0: {pie, ie} <= written[1:0];
        3'd1: mask <= written[2:0];
        3'd2: {base, by_line} <= {written[15:4], written[0]};
        3'd3: epc <= written[15:1];
        3'd4: {was_irq, code} <= {written[15], written[2:0]};
        default: ;
      endcase
    end
endmodule
