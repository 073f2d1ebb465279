module tb;
  reg clk_i = 0;
  reg rst_i = 1;
  reg [1:0] csr_op_i = 0;
  reg [2:0] csr_addr_i = 0;
  reg [15:0] csr_wdata_i = 0;
  reg [15:0] pc_i = 0;
  reg exc_i = 0;
  reg [2:0] exc_code_i = 0;
  reg [2:0] irq_i = 0;
  reg eret_i = 0;
  wire [15:0] csr_rdata_o;
  wire jump_o;
  wire [15:0] jump_pc_o;
  integer seed = 213826, bad = 0;

  trap_unit dut (
    .clk_i(clk_i), .rst_i(rst_i), .csr_op_i(csr_op_i), .csr_addr_i(csr_addr_i),
    .csr_wdata_i(csr_wdata_i), .pc_i(pc_i), .exc_i(exc_i), .exc_code_i(exc_code_i),
    .irq_i(irq_i), .eret_i(eret_i), .csr_rdata_o(csr_rdata_o), .jump_o(jump_o),
    .jump_pc_o(jump_pc_o));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  localparam [127:0] BITS = 128'h8007_fffe_fff1_0007_0003;
  reg [15:0] csr [0:7];
  integer line;
  task find_line;
    line = -1;
    for (int i = 0; i < 3; i++) if (csr[0][0] && csr[1][i] && irq_i[i]) line = i;
  endtask
  task model_reset;
    for (int i = 0; i < 8; i++) csr[i] = 0;
  endtask
  task model_clock;
    find_line;
    if (exc_i || line >= 0) begin
      csr[0] = csr[0] * 2; csr[3] = pc_i; csr[4] = exc_i ? exc_code_i : 32768 + line;
    end else if (eret_i) csr[0] = 2 + csr[0] / 2;
    else if (csr_op_i > 0)
      csr[csr_addr_i] = (csr_op_i == 1 ? 0 : csr[csr_addr_i] & ~csr_wdata_i) + (csr_op_i == 3 ? 0 : csr_wdata_i);
    for (int i = 0; i < 8; i++) csr[i] = csr[i] & BITS[16*i +: 16];
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [15:0] want_csr_rdata_o;
  reg want_jump_o;
  reg [15:0] want_jump_pc_o;
  task check;
    find_line;
    want_csr_rdata_o = csr[csr_addr_i];
    compare("csr_rdata_o", csr_rdata_o, want_csr_rdata_o);
    want_jump_o = exc_i || line >= 0 || eret_i;
    compare("jump_o", jump_o, want_jump_o);
    want_jump_pc_o = (exc_i || line >= 0) ? csr[2] / 16 * 16 + (!exc_i && csr[2][0] ? 4 * line + 4 : 0) : eret_i ? csr[3] : 0;
    compare("jump_pc_o", jump_pc_o, want_jump_pc_o);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk_i = 1;
      if (rst_i) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk_i = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_i = 0;
    for (int n = 0; n < 3000; n++) begin
      rst_i = pick(200) == 0;
      csr_op_i = $random(seed); csr_addr_i = pick(chance(80) ? 5 : 8); csr_wdata_i = $random(seed); pc_i = $random(seed);
      exc_i = chance(7); exc_code_i = $random(seed); irq_i = chance(45) ? pick(8) : 0; eret_i = chance(15);
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
