module tb_case #(parameter OVERRIDE = 0, parameter N = 6);
  reg finished = 0;
  reg pclk = 0;
  reg presetn = 0;
  reg [N-1:0] hw_set = 0;
  reg sw_wr = 0;
  reg [N-1:0] sw_wdata = 0;
  reg [N-1:0] irq_mask = 0;
  wire [N-1:0] status;
  wire irq;
  integer seed = 31689, bad = 0;

  if (OVERRIDE) begin : g_override
    sticky_status #(.N(N)) dut (
      .pclk(pclk), .presetn(presetn), .hw_set(hw_set), .sw_wr(sw_wr),
      .sw_wdata(sw_wdata), .irq_mask(irq_mask), .status(status), .irq(irq));
  end else begin : g_default
    sticky_status dut (
      .pclk(pclk), .presetn(presetn), .hw_set(hw_set), .sw_wr(sw_wr),
      .sw_wdata(sw_wdata), .irq_mask(irq_mask), .status(status), .irq(irq));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [N-1:0] flags;
  task model_reset;
    flags = 0;
  endtask
  task model_clock;
    for (int i = 0; i < N; i++)
      if (hw_set[i]) flags[i] = 1;
      else if (sw_wr && sw_wdata[i]) flags[i] = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg [N-1:0] want_status;
  reg want_irq;
  task check;
    want_status = flags;
    compare("status", status, want_status);
    want_irq = (flags | irq_mask) != irq_mask;
    compare("irq", irq, want_irq);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!presetn) model_reset;
      #3 if (started) check;
      #1 pclk = 1;
      if (!presetn) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 pclk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    presetn = 1;
    for (int n = 0; n < 500; n++) begin
      presetn = pick(60) != 0;
      hw_set = chance(40) ? $random(seed) & $random(seed) : 0;
      sw_wr = chance(50); sw_wdata = $random(seed); irq_mask = $random(seed) | $random(seed);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .N(13)) c1 ();
  initial begin
    wait (c0.finished && c1.finished);
    $display("Done: %0d mismatches", c0.bad + c1.bad);
    $finish;
  end
endmodule
