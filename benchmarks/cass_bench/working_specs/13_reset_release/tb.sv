module tb_case #(parameter OVERRIDE = 0, parameter GAP = 3);
  reg finished = 0;
  reg clk_i = 0;
  reg por_ni = 0;
  reg sw_rst_i = 0;
  wire bus_rst_no;
  wire cpu_rst_no;
  integer seed = 102960, bad = 0;

  if (OVERRIDE) begin : g_override
    reset_release #(.GAP(GAP)) dut (
      .clk_i(clk_i), .por_ni(por_ni), .sw_rst_i(sw_rst_i), .bus_rst_no(bus_rst_no),
      .cpu_rst_no(cpu_rst_no));
  end else begin : g_default
    reset_release dut (
      .clk_i(clk_i), .por_ni(por_ni), .sw_rst_i(sw_rst_i), .bus_rst_no(bus_rst_no),
      .cpu_rst_no(cpu_rst_no));
  end

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer quiet;
  task model_reset;
    quiet = 0;
  endtask
  task model_clock;
    quiet = sw_rst_i ? 0 : quiet + 1;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg want_bus_rst_no;
  reg want_cpu_rst_no;
  task check;
    want_bus_rst_no = quiet >= 2;
    compare("bus_rst_no", bus_rst_no, want_bus_rst_no);
    want_cpu_rst_no = quiet >= 2 + GAP;
    compare("cpu_rst_no", cpu_rst_no, want_cpu_rst_no);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!por_ni) model_reset;
      #3 if (started) check;
      #1 clk_i = 1;
      if (!por_ni) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk_i = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    por_ni = 1;
    tick(80);
    for (int n = 0; n < 700; n++) begin
      por_ni = pick(50) != 0;
      sw_rst_i = chance(7);
      tick(1);
    end
    finished = 1;
  end
endmodule

module tb;
  tb_case c0 ();
  tb_case #(.OVERRIDE(1), .GAP(1)) c1 ();
  tb_case #(.OVERRIDE(1), .GAP(7)) c2 ();
  initial begin
    wait (c0.finished && c1.finished && c2.finished);
    $display("Simulation finished, errors: %0d", c0.bad + c1.bad + c2.bad);
    $finish;
  end
endmodule
