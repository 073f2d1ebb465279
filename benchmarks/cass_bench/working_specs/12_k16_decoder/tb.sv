module tb;
  reg [15:0] instr = 0;
  reg user_mode = 0;
  wire [2:0] rd;
  wire [2:0] ra;
  wire [2:0] rb;
  wire [2:0] alu_op;
  wire [15:0] imm;
  wire use_imm;
  wire reg_we;
  wire mem_rd;
  wire mem_wr;
  wire [1:0] flow;
  wire illegal;
  integer seed = 95041, bad = 0;

  k16_decode dut (
    .instr(instr), .user_mode(user_mode), .rd(rd), .ra(ra),
    .rb(rb), .alu_op(alu_op), .imm(imm), .use_imm(use_imm),
    .reg_we(reg_we), .mem_rd(mem_rd), .mem_wr(mem_wr), .flow(flow),
    .illegal(illegal));

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer op, x, y, u6, s6, s12;

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [2:0] want_rd;
  reg [2:0] want_ra;
  reg [2:0] want_rb;
  reg [2:0] want_alu_op;
  reg [15:0] want_imm;
  reg want_use_imm;
  reg want_reg_we;
  reg want_mem_rd;
  reg want_mem_wr;
  reg [1:0] want_flow;
  reg want_illegal;
  task check;
    op = instr / 4096; x = instr / 512 % 8; y = instr / 64 % 8; u6 = instr % 64;
    s6 = (u6 ^ 32) - 32; s12 = (instr % 4096 ^ 2048) - 2048;
    if (op > 7 ? (instr != 16'hf000 || user_mode)
               : (op == 0 && u6 % 8 == 7) || (op == 3 && y > 3) || (op == 4 && x == 0)) op = 99;
    want_illegal = op == 99;
    compare("illegal", illegal, want_illegal);
    want_rd = op < 5 ? x : op == 7 ? 7 : 0;
    compare("rd", rd, want_rd);
    want_ra = op == 6 ? x : (op < 6 && op != 3) ? y : 0;
    compare("ra", ra, want_ra);
    want_rb = op == 0 ? u6 / 8 : op == 5 ? x : op == 6 ? y : 0;
    compare("rb", rb, want_rb);
    want_imm = op == 1 ? s6 : op == 2 ? u6 : op == 3 ? instr << 8 : op / 2 == 2 ? 2 * u6 : op == 6 ? 2 * s6 : op == 7 ? 2 * s12 : 0;
    compare("imm", imm, want_imm);
    want_alu_op = op == 0 ? u6 % 8 : op == 2 ? 2 : op == 6;
    compare("alu_op", alu_op, want_alu_op);
    want_use_imm = op >= 1 && op <= 5;
    compare("use_imm", use_imm, want_use_imm);
    want_reg_we = want_rd > 0;
    compare("reg_we", reg_we, want_reg_we);
    want_mem_rd = op == 4;
    compare("mem_rd", mem_rd, want_mem_rd);
    want_mem_wr = op == 5;
    compare("mem_wr", mem_wr, want_mem_wr);
    want_flow = op == 6 ? 1 : op == 7 ? 2 : op == 15 ? 3 : 0;
    compare("flow", flow, want_flow);
  endtask

  task settle;
    #5 check;
    #5;
  endtask

  initial begin
    instr = 16'hf000; settle; user_mode = 1; settle; user_mode = 0;
    for (int b = 0; b < 16; b++) begin instr = 16'hf000 ^ (1 << b); settle; end
    for (int n = 0; n < 2500; n++) begin
      instr = $random(seed); user_mode = chance(50);
      if (chance(70)) instr[15] = 0;
      settle;
    end
    $display("All checks passed");
    $finish;
  end
endmodule
