module tb;
  reg [3:0] Rs1 = 0;
  reg [3:0] Rs2 = 0;
  reg [3:0] ExRd = 0;
  reg [3:0] MemRd = 0;
  reg UseRs1 = 0;
  reg UseRs2 = 0;
  reg ExWrite = 0;
  reg MemWrite = 0;
  reg ExIsLoad = 0;
  reg Redirect = 0;
  reg MemWait = 0;
  wire [1:0] Sel1;
  wire [1:0] Sel2;
  wire StallFront;
  wire FlushDecode;
  wire BubbleEx;
  integer seed = 63365, bad = 0;

  HazardUnit dut (
    .Rs1(Rs1), .Rs2(Rs2), .ExRd(ExRd), .MemRd(MemRd),
    .UseRs1(UseRs1), .UseRs2(UseRs2), .ExWrite(ExWrite), .MemWrite(MemWrite),
    .ExIsLoad(ExIsLoad), .Redirect(Redirect), .MemWait(MemWait), .Sel1(Sel1),
    .Sel2(Sel2), .StallFront(StallFront), .FlushDecode(FlushDecode), .BubbleEx(BubbleEx));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer producer [0:15];
  integer p1, p2;

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [1:0] want_Sel1;
  reg [1:0] want_Sel2;
  reg want_StallFront;
  reg want_FlushDecode;
  reg want_BubbleEx;
  task check;
    producer[Rs1] = 0; producer[Rs2] = 0;
    if (MemWrite) producer[MemRd] = 2;
    if (ExWrite) producer[ExRd] = ExIsLoad ? 3 : 1;
    producer[0] = 0;
    p1 = UseRs1 ? producer[Rs1] : 0; p2 = UseRs2 ? producer[Rs2] : 0;
    want_Sel1 = p1 % 3;
    compare("Sel1", Sel1, want_Sel1);
    want_Sel2 = p2 % 3;
    compare("Sel2", Sel2, want_Sel2);
    want_StallFront = MemWait || (!Redirect && (p1 == 3 || p2 == 3));
    compare("StallFront", StallFront, want_StallFront);
    want_FlushDecode = Redirect && !MemWait;
    compare("FlushDecode", FlushDecode, want_FlushDecode);
    want_BubbleEx = !MemWait && (Redirect || p1 == 3 || p2 == 3);
    compare("BubbleEx", BubbleEx, want_BubbleEx);
  endtask

  task settle;
    #5 check;
    #5;
  endtask

  initial begin
    for (int n = 0; n < 3000; n++) begin
      {Rs1, Rs2, ExRd, MemRd} = $random(seed) & (chance(80) ? 16'h1111 << pick(4) : 16'hffff);
      UseRs1 = chance(75); UseRs2 = chance(75); ExWrite = chance(70); MemWrite = chance(70); ExIsLoad = chance(40); Redirect = chance(20); MemWait = chance(20);
      settle;
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
