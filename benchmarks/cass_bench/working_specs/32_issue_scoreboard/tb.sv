module tb;
  reg clk = 0;
  reg rst_n = 0;
  reg req = 0;
  reg [2:0] src_a = 0;
  reg [2:0] src_b = 0;
  reg [2:0] dst = 0;
  reg wb = 0;
  reg [2:0] wb_reg = 0;
  reg kill = 0;
  wire go;
  wire [7:0] busy;
  wire bad_wb;
  integer seed = 253421, bad = 0;

  issue_scoreboard dut (
    .clk(clk), .rst_n(rst_n), .req(req), .src_a(src_a),
    .src_b(src_b), .dst(dst), .wb(wb), .wb_reg(wb_reg),
    .kill(kill), .go(go), .busy(busy), .bad_wb(bad_wb));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [7:0] owed;
  reg stray, ok;
  integer room;
  task decide;
    ok = req && !kill; room = 3;
    for (int r = 0; r < 8; r++)
      if (owed[r] && !(wb && wb_reg == r)) begin
        room--;
        if (r == src_a || r == src_b || r == dst) ok = 0;
      end
    if (room == 0 && dst > 0) ok = 0;
  endtask
  task model_reset;
    owed = 0; stray = 0;
  endtask
  task model_clock;
    decide;
    stray = {wb, owed[wb_reg], kill} == 3'b100;
    if (wb) owed[wb_reg] = 0;
    if (ok) owed[dst] = dst > 0;
    if (kill) owed = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_go;
  reg [7:0] want_busy;
  reg want_bad_wb;
  task check;
    decide;
    want_go = ok;
    compare("go", go, want_go);
    want_busy = owed;
    compare("busy", busy, want_busy);
    want_bad_wb = stray;
    compare("bad_wb", bad_wb, want_bad_wb);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_n) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (!rst_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_n = 1;
    for (int n = 0; n < 2000; n++) begin
      rst_n = pick(200) != 0;
      req = chance(80); src_a = $random(seed); src_b = $random(seed); dst = $random(seed); wb = chance(55); wb_reg = $random(seed); kill = chance(4);
      tick(1);
    end
    $display("All checks passed");
    $finish;
  end
endmodule
