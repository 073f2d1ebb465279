`timescale 1ns/1ps
module tb;
  localparam TIMEOUT = 6;
  reg clk = 0, rst_n = 1;
  reg in_valid = 0, tx_ready = 0, ack_valid = 0, ack_nak = 0;
  reg [7:0] in_data = 0;
  reg [2:0] ack_seq = 0;
  wire in_ready, tx_valid, link_dead;
  wire [7:0] tx_data;
  wire [2:0] tx_seq;
  retry_sender #(.TIMEOUT(TIMEOUT)) uut (.clk(clk), .rst_n(rst_n), .in_valid(in_valid), .in_data(in_data),
    .in_ready(in_ready), .tx_valid(tx_valid), .tx_data(tx_data), .tx_seq(tx_seq), .tx_ready(tx_ready),
    .ack_valid(ack_valid), .ack_seq(ack_seq), .ack_nak(ack_nak), .link_dead(link_dead));

  integer seed = 73458, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int kept [$];
  int base, cursor, ticks, strikes, freed, junk;
  bit dead, again, sends, took;
  task model_reset;
    kept.delete(); base = 0; cursor = 0; ticks = 0; strikes = 0; dead = 0; took = 1;
  endtask
  task model_step;
    sends = tx_ready && cursor < kept.size();
    took = in_valid && kept.size() < 4 && !dead;
    freed = -1;
    for (int k = 0; k <= cursor; k++) if (ack_valid && (base + k) % 8 == ack_seq) freed = k;
    ticks = cursor > 0 && freed < 1 ? ticks + 1 : 0;
    again = ticks == TIMEOUT || (freed >= 0 && ack_nak);
    cursor += sends;
    if (again) strikes++;
    for (int k = 0; k < freed; k++) begin junk = kept.pop_front(); base++; cursor--; strikes = 0; end
    if (again) begin cursor = 0; ticks = 0; end
    if (took) kept.push_back(in_data);
    if (strikes == 3) dead = 1;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task check_outputs;
    compare("link_dead", link_dead, dead);
    compare("in_ready", in_ready, !dead && kept.size() < 4);
    compare("tx_valid", tx_valid, !dead && cursor < kept.size());
    if (!dead && cursor < kept.size()) compare("tx_data", tx_data, kept[cursor]);
    if (!dead && cursor < kept.size()) compare("tx_seq", tx_seq, (base + cursor) % 8);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (!rst_n) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5);
    in_valid = v0; in_data = v1; tx_ready = v2; ack_valid = v3; ack_seq = v4; ack_nak = v5;
    tick;
  endtask

  initial begin
    #1 rst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_n = 1;
    tick;
    for (int k = 0; k < 4; k++) drive(1, 10 + k, 1, 0, 0, 0);
    drive(0, 0, 1, 1, 2, 1); repeat (26) drive(0, 0, 1, 0, 0, 0); repeat (3) drive(0, 0, 1, 1, 3, 0);
    for (int n = 0; n < 2400; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst_n = n % 89 != 88;
      if (took || !in_valid) begin in_valid = pct(70); in_data = $random(seed); end
      tx_ready = pct(pa + 20); ack_valid = pct(pb / 2); ack_nak = pct(15);
      ack_seq = pct(75) ? base + rnd(cursor + 2) : rnd(8);
      tick;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
