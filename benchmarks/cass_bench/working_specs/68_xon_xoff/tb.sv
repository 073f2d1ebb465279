module xonxoff_gen_tb;
  localparam HIGH = 20, LOW = 7, REPEAT = 3;
  reg clk = 0, resetn = 1;
  reg [4:0] level = 0;
  reg rx_char = 0, ctl_ready = 0;
  wire paused, ctl_valid;
  wire [7:0] ctl_char;
  xonxoff_gen #(.HIGH(HIGH), .LOW(LOW), .REPEAT(REPEAT)) dut (.*);

  integer seed = 61504, n_err = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  bit stopped, was, owed;
  int extra;
  task model_reset;
    stopped = 0; owed = 0; extra = 0;
  endtask
  task model_step;
    was = stopped;
    if (level >= HIGH) stopped = 1;
    if (level <= LOW) stopped = 0;
    if (owed) owed = !ctl_ready;
    else if (was && rx_char) begin extra++; owed = extra % REPEAT == 0; end
    if (was != stopped) begin owed = 1; extra = 0; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      n_err++;
      if (n_err <= 4) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("paused", paused, stopped);
    compare("ctl_valid", ctl_valid, owed);
    compare("ctl_char", ctl_char, 17 + 2 * stopped);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    if (!resetn) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!resetn) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    level = v0; rx_char = v1; ctl_ready = v2;
    step;
  endtask

  initial begin
    #1 resetn = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    resetn = 1;
    step;
    drive(HIGH-1, 1, 1); drive(HIGH, 1, 1); repeat (10) drive(LOW+1, 1, 1); drive(LOW, 1, 0);
    drive(HIGH, 0, 0); repeat (2) drive(0, 0, 1);
    for (int n = 0; n < 2500; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      resetn = n % 197 != 196;
      level = pct(15) ? rnd(32) : LOW + rnd(HIGH - LOW + 1);
      rx_char = pct(pa + 20); ctl_ready = pct(pb);
      step;
    end
    if (n_err != 0) $fatal(1, "%0d checks did not match", n_err);
    $display("OK");
    $finish;
  end
endmodule
