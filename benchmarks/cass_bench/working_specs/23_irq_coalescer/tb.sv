module tb;
  reg clk = 0;
  reg arst = 1;
  reg evt = 0;
  reg urgent = 0;
  reg ack = 0;
  reg [3:0] batch = 0;
  reg [5:0] patience = 0;
  wire irq;
  wire [3:0] reported;
  wire [3:0] backlog;
  integer seed = 182150, bad = 0;

  irq_coalescer dut (
    .clk(clk), .arst(arst), .evt(evt), .urgent(urgent),
    .ack(ack), .batch(batch), .patience(patience), .irq(irq),
    .reported(reported), .backlog(backlog));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer waiting, told, first, now = 0;
  reg line;
  task model_reset;
    waiting = 0; told = 0; line = 0;
  endtask
  task model_clock;
    now++;
    if (evt && waiting == 0) first = now;
    if (evt && waiting < 15) waiting++;
    if (line) line = !ack;
    else if (waiting > 0 && (waiting >= batch || (evt && urgent) || now - first >= patience)) begin
      line = 1; told = waiting; waiting = 0;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_irq;
  reg [3:0] want_reported;
  reg [3:0] want_backlog;
  task check;
    want_irq = line;
    compare("irq", irq, want_irq);
    want_reported = told;
    compare("reported", reported, want_reported);
    want_backlog = waiting;
    compare("backlog", backlog, want_backlog);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (arst) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (arst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    arst = 0;
    batch = 15; patience = 63; evt = 1; tick(40); evt = 0; ack = 1; tick(4);
    evt = 1; tick(1); evt = 0; tick(68);
    ack = 0; evt = 1; urgent = 1; tick(2); evt = 0; tick(70); ack = 1; tick(4);
    for (int n = 0; n < 2500; n++) begin
      arst = pick(200) == 0;
      evt = chance(35); urgent = chance(8); ack = chance(25);
      if (chance(4)) begin batch = pick(9); patience = pick(14); end
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
