`timescale 1ns/1ps
module tb;
  localparam TIMEOUT = 5;
  reg wb_clk_i = 0, wb_rst_i = 0;
  reg wb_cyc_i = 0, wb_stb_i = 0, wb_we_i = 0;
  reg [7:0] wb_adr_i = 0;
  reg [15:0] wb_dat_i = 0, prdata0 = 0, prdata1 = 0;
  reg [1:0] pready = 0, pslverr = 0;
  wire [15:0] wb_dat_o, pwdata;
  wire wb_ack_o, wb_err_o, penable, pwrite;
  wire [1:0] psel;
  wire [5:0] paddr;
  wb2apb #(.TIMEOUT(TIMEOUT)) u_dut (.wb_clk_i(wb_clk_i), .wb_rst_i(wb_rst_i), .wb_cyc_i(wb_cyc_i),
    .wb_stb_i(wb_stb_i), .wb_we_i(wb_we_i), .wb_adr_i(wb_adr_i), .wb_dat_i(wb_dat_i), .wb_dat_o(wb_dat_o),
    .wb_ack_o(wb_ack_o), .wb_err_o(wb_err_o), .psel(psel), .penable(penable), .pwrite(pwrite), .paddr(paddr),
    .pwdata(pwdata), .pready(pready), .pslverr(pslverr), .prdata0(prdata0), .prdata1(prdata1));

  integer seed = 58524, bad = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int age, reply, who, adr, wdata, rdata;  // age 1 is the setup cycle; reply 1 is ack, 2 is err
  bit writing, wanted;
  task model_reset;
    age = 0; reply = 0; rdata = 0;
  endtask
  task model_step;
    if (reply != 0) begin reply = 0; rdata = 0; end
    else if (age > 0) begin
      wanted &= wb_cyc_i;
      if (age > 1 && (pready & who) != 0) begin age = 0; reply = (pslverr & who) != 0 ? 2 : 1; end
      else if (age > TIMEOUT) begin age = 0; reply = 2; end
      else age++;
      if (!wanted) reply = 0;
      if (reply == 1 && !writing) rdata = who == 1 ? prdata0 : prdata1;
    end else if (wb_cyc_i && wb_stb_i) begin
      adr = wb_adr_i; wdata = wb_dat_i; writing = wb_we_i; wanted = 1;
      who = adr < 64 ? 1 : adr >= 128 && adr < 192 && !writing ? 2 : 0;
      if (who == 0) reply = 2; else age = 1;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $display("MISMATCH @%0t %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("psel", psel, age > 0 ? who : 0);
    compare("penable", penable, age > 1);
    if (age > 0) compare("paddr", paddr, adr % 64);
    if (age > 0) compare("pwrite", pwrite, writing);
    if (age > 0 && writing) compare("pwdata", pwdata, wdata);
    compare("wb_ack_o", wb_ack_o, reply == 1);
    compare("wb_err_o", wb_err_o, reply == 2);
    compare("wb_dat_o", wb_dat_o, rdata);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 wb_clk_i = 1;
    if (wb_rst_i) model_reset; else model_step;
    #2 check_outputs;
    #3 wb_clk_i = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5, v6, v7, v8);
    wb_cyc_i = v0; wb_stb_i = v1; wb_we_i = v2; wb_adr_i = v3; wb_dat_i = v4; pready = v5; pslverr = v6;
    prdata0 = v7; prdata1 = v8;
    cycle;
  endtask

  initial begin
    #1 wb_rst_i = 1;
    repeat (2) begin #4 wb_clk_i = 1; #5 wb_clk_i = 0; #1; end
    model_reset;
    wb_rst_i = 0;
    cycle;
    repeat (TIMEOUT + 3) drive(1, 1, 0, 5, 0, 2, 0, 1, 2);
    repeat (TIMEOUT + 1) drive(1, 1, 0, 133, 0, 1, 0, 1, 2);
    repeat (2) drive(1, 1, 0, 133, 0, 2, 1, 1, 2);
    for (int n = 0; n < 2000; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      wb_rst_i = n % 197 == 196;
      wb_cyc_i = pct(92); wb_stb_i = pct(75); {wb_we_i, wb_adr_i, wb_dat_i} = $random(seed);
      if (pct(70)) wb_adr_i[6] = 0;
      pready = {pct(pa / 2), pct(pa / 2)}; pslverr = {pct(25), pct(25)}; {prdata0, prdata1} = $random(seed);
      cycle;
    end
    $display("Mismatches: %0d", bad);
    $finish;
  end
endmodule
