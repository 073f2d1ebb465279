module tb;
  reg clk_i = 0;
  reg rst_ni = 0;
  reg we_i = 0;
  reg [2:0] addr_i = 0;
  reg [7:0] wdata_i = 0;
  wire [7:0] rdata_o;
  reg cap_i = 0;
  wire irq_o;
  integer seed = 142555, bad = 0;

  cc_timer dut (
    .clk_i(clk_i), .rst_ni(rst_ni), .we_i(we_i), .addr_i(addr_i),
    .wdata_i(wdata_i), .rdata_o(rdata_o), .cap_i(cap_i), .irq_o(irq_o));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [7:0] r [0:7];
  reg [7:0] ctrl, count, flags;
  reg pin;
  integer elapsed;
  task model_reset;
    for (int i = 0; i < 8; i++) r[i] = i == 2 ? 255 : 0;
    pin = 0; elapsed = 0;
  endtask
  task model_clock;
    ctrl = r[0]; count = r[1]; flags = r[4];
    if (we_i && addr_i == 4) r[4] = flags & ~wdata_i;
    elapsed = ctrl[0] ? elapsed + 1 : 0;
    if (ctrl[0] && elapsed % (ctrl / 8 + 1) == 0) begin
      r[1] = count + 1;
      if (count == r[2]) begin
        r[1] = 0; r[4] = r[4] | 1;
        if (ctrl[1]) r[0] = ctrl - 1;
      end
    end
    if ({pin, cap_i} == (ctrl[2] ? 2 : 1)) begin
      r[4] = r[4] | (flags[1] ? 4 : 2);
      if (!flags[1]) r[3] = count;
    end
    pin = cap_i;
    if (we_i && addr_i == 0) begin r[0] = wdata_i % 64; elapsed = 0; end
    if (we_i && (addr_i == 1 || addr_i == 2)) r[addr_i] = wdata_i;
    if (we_i && addr_i == 5) r[5] = wdata_i % 8;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_rdata_o;
  reg want_irq_o;
  task check;
    want_rdata_o = r[addr_i];
    compare("rdata_o", rdata_o, want_rdata_o);
    want_irq_o = |(r[4] & r[5]);
    compare("irq_o", irq_o, want_irq_o);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_ni) model_reset;
      #3 if (started) check;
      #1 clk_i = 1;
      if (!rst_ni) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk_i = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_ni = 1;
    for (int a = 0; a < 8; a++) begin addr_i = a; tick(1); end
    we_i = 1; addr_i = 0; wdata_i = 1; tick(1); we_i = 0; addr_i = 1; tick(260);
    for (int n = 0; n < 3000; n++) begin
      rst_ni = pick(400) != 0;
      we_i = chance(35); addr_i = chance(25) ? 4 : pick(8); wdata_i = $random(seed); if (chance(20)) cap_i = !cap_i;
      if (addr_i == 0 && chance(75)) wdata_i = pick(16) | 1;
      if ((addr_i == 1 || addr_i == 2) && chance(90)) wdata_i = pick(3) + addr_i - 1;
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
