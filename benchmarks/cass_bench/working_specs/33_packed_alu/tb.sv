module tb;
  reg Clock = 0;
  reg ResetN = 0;
  reg Issue = 0;
  reg Signed = 0;
  reg ClearSticky = 0;
  reg [2:0] Op = 0;
  reg [15:0] A = 0;
  reg [15:0] B = 0;
  wire [15:0] Result;
  wire [1:0] LaneSat;
  wire Valid;
  wire Sticky;
  integer seed = 261340, bad = 0;

  PackedAlu dut (
    .Clock(Clock), .ResetN(ResetN), .Issue(Issue), .Signed(Signed),
    .ClearSticky(ClearSticky), .Op(Op), .A(A), .B(B),
    .Result(Result), .LaneSat(LaneSat), .Valid(Valid), .Sticky(Sticky));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [15:0] res;
  reg [1:0] sat;
  reg issued, ever;
  integer a, b, v, least;
  function integer number(input [7:0] bits);
    number = (Signed && bits > 127) ? bits - 256 : bits;
  endfunction
  task model_reset;
    {res, sat, issued, ever} = 0;
  endtask
  task model_clock;
    issued = Issue; least = Signed ? -128 : 0;
    if (Issue) for (int i = 0; i < 2; i++) begin
      a = number(A >> 8 * i); b = number(B >> 8 * i);
      case (Op)
        0: v = a + b;
        1: v = a - b;
        2: v = $rtoi($ceil((a + b) / 2.0));
        3: v = a > b ? a - b : b - a;
        4: v = a > b ? b : a;
        5: v = $rtoi($floor(a * b / (Signed ? 128.0 : 256.0)));
        6: v = a * 2 ** (b & 7);
        7: v = a + number(res >> 8 * i);
      endcase
      sat[i] = v < least || v > least + 255;
      res[8*i +: 8] = !sat[i] ? v : v < 0 ? least : least + 255;
    end
    ever = (ever && !ClearSticky) || (Issue && sat > 0);
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $display("FAIL at %0t: %0s expected 0x%0h actual 0x%0h", $time, name, want, got);
    end
  endtask

  reg [15:0] want_Result;
  reg [1:0] want_LaneSat;
  reg want_Valid;
  reg want_Sticky;
  task check;
    want_Result = res;
    compare("Result", Result, want_Result);
    want_LaneSat = sat;
    compare("LaneSat", LaneSat, want_LaneSat);
    want_Valid = issued;
    compare("Valid", Valid, want_Valid);
    want_Sticky = ever;
    compare("Sticky", Sticky, want_Sticky);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!ResetN) model_reset;
      #3 if (started) check;
      #1 Clock = 1;
      if (!ResetN) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 Clock = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    ResetN = 1;
    Issue = 1; A = 16'h80ff; B = 16'h80ff;
    for (int k = 0; k < 16; k++) begin {Signed, Op} = k; tick(1); end
    for (int n = 0; n < 1800; n++) begin
      ResetN = pick(200) != 0;
      Issue = chance(80); Signed = chance(50); ClearSticky = chance(35); Op = $random(seed); A = $random(seed); B = $random(seed);
      if (chance(25)) A = (A & 16'h8181) ^ (chance(50) ? 16'h7e7e : 0);
      if (chance(25)) B = B & 16'h8181;
      tick(1);
    end
    if (bad == 0) $display("TEST PASSED");
    else $display("TEST FAILED (%0d)", bad);
    $finish;
  end
endmodule
