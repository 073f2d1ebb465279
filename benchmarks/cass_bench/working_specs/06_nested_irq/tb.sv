`timescale 1ns/1ps
module tb;
  reg clk = 0;
  reg reset = 1;
  reg [5:0] src = 0;
  reg [5:0] edge_mode = 0;
  reg [5:0] enable = 0;
  reg claim = 0;
  reg eoi = 0;
  wire [5:0] pending;
  wire [5:0] active;
  wire irq;
  wire [2:0] irq_id;
  wire spurious;
  integer seed = 47527, bad = 0;

  nested_irq dut (
    .clk(clk), .reset(reset), .src(src), .edge_mode(edge_mode),
    .enable(enable), .claim(claim), .eoi(eoi), .pending(pending),
    .active(active), .irq(irq), .irq_id(irq_id), .spurious(spurious));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [5:0] pend, act, last;
  reg spur;
  integer id;
  task find_offer;
    id = 7;
    for (int i = 5; i >= 0; i--)
      if (act[i]) id = 7;
      else if (pend[i] && enable[i]) id = i;
  endtask
  task model_reset;
    pend = 0; act = 0; last = 0; spur = 0;
  endtask
  task model_clock;
    find_offer;
    spur = (claim && id == 7) || (eoi && act == 0);
    if (eoi) act = act & (act - 1);
    if (claim && id != 7) begin act[id] = 1; pend[id] = 0; end
    for (int i = 0; i < 6; i++)
      if (!edge_mode[i]) pend[i] = src[i];
      else if (src[i] && !last[i]) pend[i] = 1;
    last = src;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [5:0] want_pending;
  reg [5:0] want_active;
  reg want_irq;
  reg [2:0] want_irq_id;
  reg want_spurious;
  task check;
    find_offer;
    want_pending = pend;
    compare("pending", pending, want_pending);
    want_active = act;
    compare("active", active, want_active);
    want_irq = id != 7;
    compare("irq", irq, want_irq);
    want_irq_id = id;
    compare("irq_id", irq_id, want_irq_id);
    want_spurious = spur;
    compare("spurious", spurious, want_spurious);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (reset) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    reset = 0;
    enable = 63; claim = 1;
    for (int i = 5; i >= 0; i--) begin src = 1 << i; tick(2); end
    claim = 0; eoi = 1; tick(8);
    for (int n = 0; n < 2000; n++) begin
      reset = pick(200) == 0;
      src = $random(seed) & $random(seed); claim = chance(40); eoi = chance(30);
      if (chance(3)) edge_mode = $random(seed);
      if (chance(15)) enable = $random(seed);
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
