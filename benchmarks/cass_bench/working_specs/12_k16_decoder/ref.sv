module k16_decode (
  input  logic [15:0] instr,
  input  logic        user_mode,
  output logic [2:0]  rd, ra, rb, alu_op,
  output logic [15:0] imm,
  output logic        use_imm, reg_we, mem_rd, mem_wr,
  output logic [1:0]  flow,
  output logic        illegal
);
  wire [3:0]  op = instr[15:12];
  wire [2:0]  x = instr[11:9], y = instr[8:6], z = instr[5:3], f = instr[2:0];
  wire [15:0] zext6  = {10'b0, instr[5:0]};
  wire [15:0] sext6  = {{10{instr[5]}}, instr[5:0]};
  wire [15:0] sext12 = {{4{instr[11]}}, instr[11:0]};
  wire [15:0] upper  = {instr[7:0], 8'b0};
  wire        spare  = instr[8];
  assign reg_we = rd != 3'd0;
  always_comb begin
    {rd, ra, rb, alu_op, imm, use_imm, mem_rd, mem_wr, flow, illegal} = '0;
    case (op)
      4'd0: begin
        {rd, ra, rb, alu_op} = {x, y, z, f};
        illegal = f == 3'd7;
      end
      4'd1: {rd, ra, imm, use_imm} = {x, y, sext6, 1'b1};
      4'd2: begin
        {rd, ra, imm, use_imm} = {x, y, zext6, 1'b1};
        alu_op = 3'd2;
      end
      4'd3: begin
        {rd, imm, use_imm} = {x, upper, 1'b1};
        illegal = spare;
      end
      4'd4: begin
        {rd, ra, use_imm, mem_rd} = {x, y, 2'b11};
        imm     = zext6 << 1;
        illegal = x == 3'd0;
      end
      4'd5: begin
        {ra, rb, use_imm, mem_wr} = {y, x, 2'b11};
        imm = zext6 << 1;
      end
      4'd6: begin
        {ra, rb, alu_op, flow} = {x, y, 3'd1, 2'd1};
        imm = sext6 << 1;
      end
      4'd7: begin
        {rd, flow} = {3'd7, 2'd2};
        imm = sext12 << 1;
      end
      4'd15: begin
        flow    = 2'd3;
        illegal = user_mode || sext12 != 16'd0;
      end
      default: illegal = 1'b1;
    endcase
    if (illegal) {rd, ra, rb, alu_op, imm, use_imm, mem_rd, mem_wr, flow} = '0;
  end
endmodule
