module tb;
  reg aclk = 0, aresetn = 1;
  reg awvalid = 0, wvalid = 0, bready = 0;
  reg [3:0] awaddr = 0;
  reg [15:0] wdata = 0;
  reg [1:0] wstrb = 0;
  wire awready, wready, bvalid, locked, applied;
  wire [1:0] bresp;
  wire [15:0] staged, active;
  axil_cfg_wr u_dut (.aclk(aclk), .aresetn(aresetn), .awvalid(awvalid), .awaddr(awaddr), .awready(awready),
    .wvalid(wvalid), .wdata(wdata), .wstrb(wstrb), .wready(wready), .bvalid(bvalid), .bresp(bresp),
    .bready(bready), .staged(staged), .active(active), .locked(locked), .applied(applied));

  integer seed = 97439, errors = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int adr, dat, answer;  // -1 when empty; dat carries the strobes in bits 17:16
  reg [15:0] shadow, live;
  bit shut, pulse, took_a, took_w;
  task model_reset;
    adr = -1; dat = -1; answer = -1; shadow = 256; live = 256; shut = 0; pulse = 0; took_a = 1; took_w = 1;
  endtask
  task model_step;
    took_a = awvalid && adr < 0; took_w = wvalid && dat < 0; pulse = 0;
    if (bready) answer = -1;
    if (adr >= 0 && dat >= 0 && answer < 0) begin
      answer = 0;
      if (adr >= 10) answer = 3;
      else if (adr >= 8 && dat[17:16] == 3) shut = dat != 'h3C0DE;
      else if (adr >= 8 || shut) answer = 2;
      else if (adr >= 6) begin live = shadow; pulse = 1; end
      else for (int k = 0; k < 16; k++)
        if (dat[16 + k / 8] && (adr < 2 || dat[k])) shadow[k] = dat[k] && adr < 4;
      adr = -1; dat = -1;
    end
    if (took_a) adr = awaddr;
    if (took_w) dat = {wstrb, wdata};
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 4) $display("time %0t: %0s expected %0h but saw %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("awready", awready, adr < 0);
    compare("wready", wready, dat < 0);
    compare("bvalid", bvalid, answer >= 0);
    if (answer >= 0) compare("bresp", bresp, answer);
    compare("staged", staged, shadow);
    compare("active", active, live);
    compare("locked", locked, shut);
    compare("applied", applied, pulse);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    if (!aresetn) model_reset;
    check_outputs;
    #3 aclk = 1;
    if (!aresetn) model_reset; else model_step;
    #2 check_outputs;
    #3 aclk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5);
    awvalid = v0; awaddr = v1; wvalid = v2; wdata = v3; wstrb = v4; bready = v5;
    step;
  endtask

  initial begin
    #1 aresetn = 0;
    repeat (2) begin #4 aclk = 1; #5 aclk = 0; #1; end
    model_reset;
    aresetn = 1;
    step;
    repeat (2) drive(1, 8, 1, 'hC0DF, 3, 1); repeat (2) drive(1, 0, 1, 5, 3, 1);
    repeat (2) drive(1, 8, 1, 'hC0DE, 1, 1); repeat (2) drive(1, 9, 1, 'hC0DE, 3, 1);
    drive(0, 0, 0, 0, 0, 1);
    for (int n = 0; n < 2200; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      aresetn = n % 197 != 196;
      if (took_a || !awvalid) begin awvalid = pct(pa + 20); awaddr = rnd(pct(80) ? 10 : 16); end
      if (took_w || !wvalid) begin wvalid = pct(pb + 20); {wstrb, wdata} = pct(30) ? 'h3C0DE : $random(seed); end
      bready = pct(55);
      step;
    end
    $display("Done, %0d errors", errors);
    $finish;
  end
endmodule
