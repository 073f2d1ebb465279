module tb;
  reg CK = 0, RSTB = 1;
  reg WIPE = 0, REN = 0;
  reg [2:0] WEN = 0, WA = 0, RA = 0;
  reg [23:0] D = 0;
  wire [23:0] Q;
  wire [2:0] QV;
  scratch_ram uut (.CK(CK), .RSTB(RSTB), .WIPE(WIPE), .WEN(WEN), .WA(WA), .D(D), .REN(REN), .RA(RA), .Q(Q),
    .QV(QV));

  integer seed = 59591, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  reg [23:0] word [8];
  reg [2:0] marks [8];
  reg [23:0] m_q, keep;
  reg [2:0] m_qv;
  task erase; for (int k = 0; k < 8; k++) begin word[k] = 0; marks[k] = 0; end endtask
  task model_reset;
    erase; m_q = 0; m_qv = 0;
  endtask
  task model_step;
    if (WIPE) erase;
    keep = {{8{WEN[2]}}, {8{WEN[1]}}, {8{WEN[0]}}};
    word[WA] = word[WA] & keep | D & ~keep;
    marks[WA] = marks[WA] | ~WEN;
    if (!REN) begin m_q = word[RA]; m_qv = marks[RA]; end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 5) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    compare("Q", Q, m_q);
    compare("QV", QV, m_qv);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    if (!RSTB) model_reset;
    check_outputs;
    #3 CK = 1;
    if (!RSTB) model_reset; else model_step;
    #2 check_outputs;
    #3 CK = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5);
    WIPE = v0; WEN = v1; WA = v2; D = v3; REN = v4; RA = v5;
    step;
  endtask

  initial begin
    #1 RSTB = 0;
    repeat (2) begin #4 CK = 1; #5 CK = 0; #1; end
    model_reset;
    RSTB = 1;
    step;
    drive(0, 0, 2, 'h112233, 1, 0); drive(0, 5, 2, 'haabbcc, 0, 2); drive(1, 6, 2, 'h445566, 0, 2);
    drive(1, 7, 0, 0, 1, 2); drive(0, 7, 0, 0, 0, 2);
    // A write that is present only around the rising edge must still land.
    WEN = 0; WA = 5; D = 'h778899; REN = 1; #4 CK = 1; model_step; #2 WEN = 7; #3 CK = 0; #1 drive(0, 7, 0, 0, 0, 5);
    for (int n = 0; n < 1500; n++) begin
      RSTB = n % 197 != 196;
      {WEN, WA, D} = $random(seed); WIPE = pct(5); REN = pct(30); RA = pct(30) ? WA : rnd(8);
      step;
    end
    if (bad == 0) $display("Test passed");
    $finish;
  end
endmodule
