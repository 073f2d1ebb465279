`timescale 1ns/1ps
module tb_rom_cache;
  reg i_clk = 0, i_rst = 0;
  reg i_req = 0, i_flush = 0, i_mem_ack = 0;
  reg [7:0] i_addr = 0;
  reg [15:0] i_mem_data = 0;
  wire o_busy, o_ack, o_mem_req;
  wire [15:0] o_data;
  wire [7:0] o_mem_addr;
  wire [3:0] o_misses;
  rom_cache u_dut (.i_clk(i_clk), .i_rst(i_rst), .i_req(i_req), .i_addr(i_addr), .i_flush(i_flush),
    .o_busy(o_busy), .o_ack(o_ack), .o_data(o_data), .o_mem_req(o_mem_req), .o_mem_addr(o_mem_addr),
    .i_mem_ack(i_mem_ack), .i_mem_data(i_mem_data), .o_misses(o_misses));

  integer seed = 57129, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int copy [256];
  int resident [4];  // line address held in each slot, or -1
  int todo, target, answer, missed;
  bit spoiled;
  task model_reset;
    for (int k = 0; k < 4; k++) resident[k] = -1;
    todo = 0; answer = -1; missed = 0;
  endtask
  task model_step;
    answer = -1;
    if (i_flush) begin spoiled = 1; for (int k = 0; k < 4; k++) resident[k] = -1; end
    if (todo == 0 && i_req) begin
      if (resident[i_addr / 2 % 4] == i_addr / 2) answer = copy[i_addr];
      else begin todo = 2; target = i_addr; spoiled = 0; missed++; end
    end else if (todo > 0 && i_mem_ack) begin
      todo--;
      copy[target ^ (todo == 0)] = i_mem_data;
      if (todo == 1) answer = i_mem_data;
      else if (!spoiled) resident[target / 2 % 4] = target / 2;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task check_outputs;
    compare("o_busy", o_busy, todo > 0);
    compare("o_mem_req", o_mem_req, todo > 0);
    if (todo > 0) compare("o_mem_addr", o_mem_addr, target ^ (todo == 1));
    compare("o_ack", o_ack, answer >= 0);
    if (answer >= 0) compare("o_data", o_data, answer);
    compare("o_misses", o_misses, missed > 15 ? 15 : missed);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    check_outputs;
    #3 i_clk = 1;
    if (i_rst) model_reset; else model_step;
    #2 check_outputs;
    #3 i_clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    i_req = v0; i_addr = v1; i_flush = v2; i_mem_ack = v3; i_mem_data = v4;
    step;
  endtask

  initial begin
    #1 i_rst = 1;
    repeat (2) begin #4 i_clk = 1; #5 i_clk = 0; #1; end
    model_reset;
    i_rst = 0;
    step;
    drive(1, 9, 1, 0, 0); drive(0, 0, 0, 1, 111); drive(0, 0, 0, 1, 222); drive(1, 8, 0, 0, 0);
    drive(1, 9, 0, 0, 0); drive(1, 9, 1, 0, 0); drive(0, 0, 0, 1, 1); drive(0, 0, 1, 1, 2);
    drive(1, 9, 0, 0, 0);
    for (int n = 0; n < 2500; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      i_rst = n % 311 == 310;
      i_req = pct(75); i_flush = pct(3); i_mem_ack = pct(pa); i_mem_data = $random(seed);
      i_addr = rnd(8) + (pct(75) ? 0 : 8 << rnd(5));
      step;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
