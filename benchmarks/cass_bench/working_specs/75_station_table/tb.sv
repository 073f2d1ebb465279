`timescale 1ns/1ps
module station_table_tb;
  reg clk = 0, rst_n = 1;
  reg frm_valid = 0, age_tick = 0;
  reg [1:0] frm_port = 0;
  reg [7:0] frm_src = 0, frm_dst = 0;
  wire fwd_valid, moved;
  wire [3:0] fwd_mask;
  wire [2:0] entries;
  station_table uut (.clk(clk), .rst_n(rst_n), .frm_valid(frm_valid), .frm_port(frm_port), .frm_src(frm_src),
    .frm_dst(frm_dst), .age_tick(age_tick), .fwd_valid(fwd_valid), .fwd_mask(fwd_mask), .moved(moved),
    .entries(entries));

  integer seed = 67379, n_err = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int who [4], at [4], expiry [4];  // an entry lives while expiry is beyond epoch
  int epoch, from, to, live;
  reg [3:0] mask;
  bit seen, hopped;
  function automatic int find(input int a);
    for (int k = 0; k < 4; k++) if (expiry[k] > epoch && who[k] == a) return k;
    return -1;
  endfunction
  task model_reset;
    epoch = 0; mask = 0; seen = 0; hopped = 0; live = 0;
    for (int k = 0; k < 4; k++) expiry[k] = 0;
  endtask
  task model_step;
    seen = frm_valid; mask = 0; hopped = 0; from = -1;
    if (frm_valid && frm_src < 128) begin
      from = find(frm_src); to = find(frm_dst);
      mask = to < 0 ? 15 : 2 ** at[to];
      mask[frm_port] = 0;
      hopped = from >= 0 && at[from] != frm_port;
      for (int left = 0; left < 3; left++)
        for (int k = 0; k < 4; k++) if (from < 0 && expiry[k] <= epoch + left) from = k;
    end
    epoch += age_tick;
    if (from >= 0) begin who[from] = frm_src; at[from] = frm_port; expiry[from] = epoch + 3; end
    live = 0;
    for (int k = 0; k < 4; k++) if (expiry[k] > epoch) live++;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      n_err++;
      if (n_err <= 5) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("fwd_valid", fwd_valid, seen);
    compare("fwd_mask", fwd_mask, mask);
    compare("moved", moved, hopped);
    compare("entries", entries, live);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 clk = 1;
    if (!rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    frm_valid = v0; frm_port = v1; frm_src = v2; frm_dst = v3; age_tick = v4;
    cycle;
  endtask

  initial begin
    #1 rst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_n = 1;
    cycle;
    for (int k = 0; k < 6; k++) drive(1, k, k, 0, 0);
    drive(1, 2, 0, 4, 1); drive(1, 3, 9, 1, 0); drive(1, 0, 9, 1, 0); repeat (4) drive(0, 0, 0, 0, 1);
    for (int n = 0; n < 1600; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst_n = n % 197 != 196;
      frm_valid = pct(pa); frm_port = rnd(4); age_tick = pct(pb / 2);
      frm_src = 256 >> rnd(9); frm_dst = 256 >> rnd(9);
      cycle;
    end
    if (n_err != 0) $fatal(1, "%0d checks did not match", n_err);
    $display("OK");
    $finish;
  end
endmodule
