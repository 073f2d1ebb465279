`timescale 1ns/1ps
module tb;
  reg PCLK = 0, PRESETn = 1;
  reg PSEL = 0, PENABLE = 0, PWRITE = 0, tx_ready = 0, rx_valid = 0;
  reg [4:0] PADDR = 0;
  reg [15:0] PWDATA = 0, rx_data = 0;
  wire [15:0] PRDATA, tx_data;
  wire PREADY, PSLVERR, tx_valid, rx_ready;
  apb_mailbox u_dut (.*);

  integer seed = 13435, errors = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int ctrl, flags, count, tx, rx;  // a slot holds -1 when empty
  bit go_tx, go_rx;
  function automatic int reply();  // -1 for an error
    if (PADDR == 0) return ctrl;
    if (PADDR == 4) return flags + 2 * (rx >= 0) + (tx >= 0);
    if (PADDR == 8 && PWRITE && tx < 0) return 0;
    if (PADDR == 12 && !PWRITE) return rx;
    if (PADDR == 16 && !PWRITE) return count;
    return -1;
  endfunction
  task model_reset;
    ctrl = 0; flags = 0; count = 0; tx = -1; rx = -1;
  endtask
  task model_step;
    go_tx = ctrl[0] && tx >= 0 && tx_ready;
    go_rx = ctrl[1] && rx < 0 && rx_valid;
    if (PSEL && PENABLE) case (PADDR + 100 * PWRITE)
      100: ctrl = PWDATA % 4;
      104: flags = flags & ~PWDATA;
      108: if (tx < 0) tx = PWDATA; else flags |= 4;
      12: if (rx < 0) flags |= 8; else rx = -1;
      16: count = 0;
    endcase
    if (go_tx) begin tx = -1; if (count < 15) count++; end
    if (go_rx) rx = rx_data;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 5) $display("[%0t] ERROR: %0s = 'h%0h, expected 'h%0h", $time, name, got, want);
    end
  endtask
  task check_outputs;
    compare("tx_valid", tx_valid, ctrl[0] && tx >= 0);
    if (ctrl[0] && tx >= 0) compare("tx_data", tx_data, tx);
    compare("rx_ready", rx_ready, ctrl[1] && rx < 0);
    if (!PCLK && PRESETn) begin
      compare("PREADY", PREADY, 1);
      compare("PSLVERR", PSLVERR, PSEL && PENABLE && reply() < 0);
      compare("PRDATA", PRDATA, PSEL && PENABLE && !PWRITE && reply() >= 0 ? reply() : 0);
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (!PRESETn) model_reset;
    check_outputs;
    #3 PCLK = 1;
    if (!PRESETn) model_reset; else model_step;
    #2 check_outputs;
    #3 PCLK = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5, v6, v7);
    PSEL = v0; PENABLE = v1; PWRITE = v2; PADDR = v3; PWDATA = v4; tx_ready = v5; rx_valid = v6; rx_data = v7;
    tick;
  endtask

  initial begin
    #1 PRESETn = 0;
    repeat (2) begin #4 PCLK = 1; #5 PCLK = 0; #1; end
    model_reset;
    PRESETn = 1;
    tick;
    drive(1, 0, 1, 0, 1, 0, 0, 0); drive(1, 1, 1, 0, 1, 0, 0, 0);
    repeat (18) begin drive(1, 0, 1, 8, 77, 1, 0, 0); drive(1, 1, 1, 8, 77, 1, 0, 0); end
    drive(1, 0, 0, 16, 0, 0, 0, 0); drive(1, 1, 0, 16, 0, 1, 0, 0); drive(1, 0, 0, 16, 0, 0, 0, 0);
    drive(1, 1, 0, 16, 0, 0, 0, 0);
    for (int n = 0; n < 2000; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      PRESETn = n % 151 != 150;
      if (PSEL && !PENABLE) PENABLE = 1;
      else begin
        PSEL = pct(85); PENABLE = !PSEL && pct(50); PWRITE = pct(50); PWDATA = $random(seed);
        PADDR = pct(90) ? 4 * rnd(5) : rnd(32);
      end
      tx_ready = pct(pa); rx_valid = pct(pb); rx_data = $random(seed);
      tick;
    end
    if (errors == 0) $display("TEST PASSED"); else $display("TEST FAILED");
    $finish;
  end
endmodule
