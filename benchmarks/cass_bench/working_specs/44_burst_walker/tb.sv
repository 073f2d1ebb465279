`timescale 1ns/1ps
module burst_walker_tb;
  reg aclk = 0, aresetn = 1;
  reg cmd_valid = 0, beat_ready = 0;
  reg [11:0] cmd_addr = 0;
  reg [3:0] cmd_len = 0;
  reg [1:0] cmd_size = 0, cmd_kind = 0;
  wire cmd_ready, beat_valid, beat_last;
  wire [11:0] beat_addr;
  burst_walker dut (.*);

  integer seed = 3814, n_err = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int plan [$];
  int span, at;
  bit took;
  task model_reset;
    plan.delete(); took = 1;
  endtask
  task model_step;
    if (plan.size() > 0 && beat_ready) at = plan.pop_front();
    took = cmd_valid && plan.size() == 0;
    span = cmd_kind == 2 ? (cmd_len + 1) * 2 ** cmd_size : 4096;
    if (took) for (int k = 0; k <= cmd_len; k++) begin
      at = cmd_addr + (cmd_kind == 0 ? 0 : k * 2 ** cmd_size);
      plan.push_back(cmd_addr / span * span + at % span);
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      n_err++;
      if (n_err <= 3) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("beat_valid", beat_valid, plan.size() > 0);
    compare("beat_last", beat_last, plan.size() == 1);
    if (plan.size() > 0) compare("beat_addr", beat_addr, plan[0]);
    if (aresetn) begin
      compare("cmd_ready", cmd_ready, plan.size() == 0 || (plan.size() == 1 && beat_ready));
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    check_outputs;
    #3 aclk = 1;
    if (!aresetn) model_reset; else model_step;
    #2 check_outputs;
    #3 aclk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5);
    cmd_valid = v0; cmd_addr = v1; cmd_len = v2; cmd_size = v3; cmd_kind = v4; beat_ready = v5;
    tick;
  endtask

  initial begin
    #1 aresetn = 0;
    repeat (2) begin #4 aclk = 1; #5 aclk = 0; #1; end
    model_reset;
    aresetn = 1;
    tick;
    drive(1, 4088, 3, 2, 1, 0); repeat (5) drive(0, 0, 0, 0, 0, 1); drive(1, 56, 3, 3, 2, 1);
    repeat (5) drive(0, 0, 0, 0, 0, 1);
    for (int n = 0; n < 2500; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      aresetn = n % 197 != 196;
      if (took || !cmd_valid) begin
        cmd_valid = pct(pa); cmd_size = rnd(4); cmd_kind = rnd(4); cmd_addr = rnd(4096) << cmd_size;
        cmd_len = cmd_kind == 2 ? (2 << rnd(4)) - 1 : rnd(pct(70) ? 3 : 16);
      end
      beat_ready = pct(pb + 20);
      tick;
    end
    if (n_err != 0) $fatal(1, "%0d checks did not match", n_err);
    $display("OK");
    $finish;
  end
endmodule
