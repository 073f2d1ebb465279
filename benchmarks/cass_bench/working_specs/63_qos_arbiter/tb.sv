`timescale 1ns/1ps
module mem_qos_arb_tb;
  localparam MAX_HOLD = 4, PATIENCE = 2;
  reg Clk = 0, Rst = 0;
  reg [3:0] Req = 0, Urgent = 0;
  reg Done = 0;
  wire [3:0] Gnt, Starved;
  wire Evicted;
  mem_qos_arb #(.MAX_HOLD(MAX_HOLD), .PATIENCE(PATIENCE)) u_dut (.Clk(Clk), .Rst(Rst), .Req(Req),
    .Urgent(Urgent), .Done(Done), .Gnt(Gnt), .Starved(Starved), .Evicted(Evicted));

  integer seed = 50687, bad = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int lost [4];
  int owner, previous, tenure, best, top, score;
  reg [3:0] m_starved;
  bit kicked, leaving;
  task model_reset;
    owner = -1; previous = 3; kicked = 0; m_starved = 0;
    for (int k = 0; k < 4; k++) lost[k] = 0;
  endtask
  task model_step;
    best = -1; top = 0; tenure++;
    for (int k = 0; k < 4; k++) if (Req[k] && k != owner) begin
      score = m_starved[k] ? 100 - k : 10 + 10 * Urgent[k] - (k + 3 - previous) % 4;
      if (score > top) begin top = score; best = k; end
    end
    leaving = owner < 0 ? 1 : Done || !Req[owner];
    kicked = !leaving && tenure >= MAX_HOLD && best >= 0;
    for (int k = 0; k < 4; k++) begin
      if (!Req[k]) lost[k] = 0;
      else if ((leaving || kicked) && k != owner) lost[k] = k == best ? 0 : lost[k] + 1;
      m_starved[k] = lost[k] >= PATIENCE;
    end
    if (leaving || kicked) begin owner = best; tenure = 0; if (best >= 0) previous = best; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 5) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    compare("Gnt", Gnt, owner < 0 ? 0 : 1 << owner);
    compare("Starved", Starved, m_starved);
    compare("Evicted", Evicted, kicked);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 Clk = 1;
    if (Rst) model_reset; else model_step;
    #2 check_outputs;
    #3 Clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    Req = v0; Urgent = v1; Done = v2;
    cycle;
  endtask

  initial begin
    #1 Rst = 1;
    repeat (2) begin #4 Clk = 1; #5 Clk = 0; #1; end
    model_reset;
    Rst = 0;
    cycle;
    repeat (5) drive(15, 0, 1); repeat (18) drive(4, 0, 0); repeat (10) drive(5, 0, 0);
    repeat (10) drive(15, 12, 1); repeat (4) drive(2, 0, 1);
    for (int n = 0; n < 1400; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      Rst = n % 131 == 130;
      for (int k = 0; k < 4; k++) if (pct(Req[k] ? 8 : pa / 3)) Req[k] = !Req[k];
      Urgent = rnd(16); Done = pct(pb / 2);
      cycle;
    end
    if (bad == 0) $display("Test passed");
    $finish;
  end
endmodule
