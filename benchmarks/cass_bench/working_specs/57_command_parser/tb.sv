module tb;
  localparam GAP = 4;
  reg clock = 0, reset = 0;
  reg byte_en = 0, cmd_ack = 0;
  reg [7:0] byte_in = 0;
  wire cmd_pending;
  wire [4:0] cmd_op;
  wire [31:0] cmd_arg;
  wire [2:0] problem;
  cmd_parser #(.GAP(GAP)) dut (.clock(clock), .reset(reset), .byte_en(byte_en), .byte_in(byte_in),
    .cmd_ack(cmd_ack), .cmd_pending(cmd_pending), .cmd_op(cmd_op), .cmd_arg(cmd_arg), .problem(problem));

  integer seed = 62569, bad = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int seen [8];
  int have, idle, total, code, m_op;
  reg [31:0] m_arg;
  bit waiting;
  task model_reset;
    have = 0; idle = 0; code = 0; m_op = 0; m_arg = 0; waiting = 0;
  endtask
  task model_step;
    code = 0; idle = byte_en ? 0 : idle + 1;
    if (cmd_ack) waiting = 0;
    if (byte_en && (have > 0 || byte_in == 'hC3)) begin
      seen[have] = byte_in; total = have == 0 ? 0 : total + byte_in; have++;
    end
    if (have > 0 && idle == GAP) code = 3;
    else if (have == 2 && seen[1] % 8 > 4) code = 1;
    else if (have > 2 && have == seen[1] % 8 + 3) begin
      code = total % 256 != 255 ? 2 : waiting ? 4 : 0;
      if (code == 0) begin
        waiting = 1; m_op = seen[1] / 8; m_arg = 0;
        for (int k = have - 2; k >= 2; k--) m_arg = m_arg * 256 + seen[k];
      end
      have = 0;
    end
    if (code != 0) have = 0;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $display("FAILED check on %0s at %0t: want 0x%0h, got 0x%0h", name, $time, want, got);
    end
  endtask
  task check_outputs;
    compare("cmd_pending", cmd_pending, waiting);
    compare("cmd_op", cmd_op, m_op);
    compare("cmd_arg", cmd_arg, m_arg);
    compare("problem", problem, code);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task tick;
    #1;
    if (reset) model_reset;
    check_outputs;
    #3 clock = 1;
    if (reset) model_reset; else model_step;
    #2 check_outputs;
    #3 clock = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    byte_en = v0; byte_in = v1; cmd_ack = v2;
    tick;
  endtask

  initial begin
    #1 reset = 1;
    repeat (2) begin #4 clock = 1; #5 clock = 0; #1; end
    model_reset;
    reset = 0;
    tick;
    drive(1, 'hC3, 0); drive(1, 'h08, 0); drive(1, 'hF7, 0); drive(1, 'hC3, 0); drive(1, 'h11, 0);
    drive(1, 'hC3, 0); drive(1, 'h2B, 1); drive(1, 'hC3, 0); repeat (6) drive(0, 0, 0);
    for (int n = 0; n < 3500; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      reset = n % 401 == 400;
      byte_en = pct(35 + pa / 2); cmd_ack = pct(pb / 5); byte_in = $random(seed);
      if (pct(have == 0 ? 70 : 5)) byte_in = 'hC3;
      if (have >= 2 && have == seen[1] % 8 + 2 && pct(80)) byte_in = 255 - total;
      tick;
    end
    if (bad != 0) $fatal(1, "%0d checks did not match", bad);
    $display("OK");
    $finish;
  end
endmodule
