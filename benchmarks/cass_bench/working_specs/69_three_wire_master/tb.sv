module tw_master_bench #(parameter HALF = 1);
  reg finished = 0;
  reg clk = 0, rst = 0;
  reg start = 0, rnw = 0, sdi = 0;
  reg [4:0] addr = 0;
  reg [7:0] wdata = 0;
  wire cs_n, sclk, sdo, sdo_en, busy, done;
  wire [7:0] rdata;
  tw_master #(.HALF(HALF)) dut (.clk(clk), .rst(rst), .start(start), .rnw(rnw), .addr(addr), .wdata(wdata),
    .sdi(sdi), .cs_n(cs_n), .sclk(sclk), .sdo(sdo), .sdo_en(sdo_en), .busy(busy), .done(done), .rdata(rdata));

  integer seed = 71986, errors = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int t, halves;  // cycles into the transfer (-1 when idle), half periods in its slots
  reg [13:0] frame;
  reg [7:0] heard, result;
  bit ended, in_slots, driven;
  task model_reset;
    t = -1; result = 0; ended = 0;
  endtask
  task model_step;
    ended = 0;
    if (t >= 0) begin
      t++;
      if (t % (2 * HALF) == HALF && t / HALF >= 14 && t / HALF < 30) heard[14 - t / (2 * HALF)] = sdi;
      if (t == (halves + 2) * HALF) begin t = -1; ended = 1; if (frame[13]) result = heard; end
    end else if (start) begin t = 0; frame = {rnw, addr, wdata}; halves = rnw ? 30 : 28; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 4) $display("FAIL t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    in_slots = t >= 0 && t < halves * HALF;
    driven = in_slots && (halves == 28 || t < 12 * HALF);
    compare("busy", busy, t >= 0);
    compare("cs_n", cs_n, t < 0 || t / HALF > halves);
    compare("sclk", sclk, in_slots && t / HALF % 2 == 1);
    compare("sdo_en", sdo_en, driven);
    compare("sdo", sdo, driven && frame[13 - t / (2 * HALF)]);
    compare("done", done, ended);
    compare("rdata", rdata, result);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    check_outputs;
    #3 clk = 1;
    if (rst) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    start = v0; rnw = v1; addr = v2; wdata = v3; sdi = v4;
    tick;
  endtask

  initial begin
    #1 rst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst = 0;
    tick;
    repeat (33 * HALF + 2) drive(1, 1, 21, 255, 1);
    for (int n = 0; n < 1100; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      rst = n % 479 == 478;
      start = pct(pa); {rnw, addr, wdata, sdi} = $random(seed);
      tick;
    end
    finished = 1;
  end
endmodule

module tb;
  tw_master_bench #(.HALF(1)) run0 ();
  tw_master_bench #(.HALF(3)) run1 ();
  integer errors;
  initial begin
    wait (run0.finished && run1.finished);
    errors = run0.errors + run1.errors;
    if (errors == 0) $display("PASS"); else $display("FAIL: %0d checks", errors);
    $finish;
  end
endmodule
