module HazardUnit (
  input  logic [3:0] Rs1, Rs2, ExRd, MemRd,
  input  logic       UseRs1, UseRs2, ExWrite, MemWrite, ExIsLoad, Redirect, MemWait,
  output logic [1:0] Sel1, Sel2,
  output logic       StallFront, FlushDecode, BubbleEx
);
  wire reads1 = UseRs1 && Rs1 != 4'd0;
  wire reads2 = UseRs2 && Rs2 != 4'd0;
  wire ex1    = reads1 && ExWrite && ExRd == Rs1;
  wire ex2    = reads2 && ExWrite && ExRd == Rs2;
  wire mem1   = reads1 && MemWrite && MemRd == Rs1;
  wire mem2   = reads2 && MemWrite && MemRd == Rs2;
  assign Sel1 = ex1 ? {1'b0, !ExIsLoad} : {mem1, 1'b0};
  assign Sel2 = ex2 ? {1'b0, !ExIsLoad} : {mem2, 1'b0};
  always_comb begin
    {StallFront, FlushDecode, BubbleEx} = '0;
    if (MemWait) begin
      StallFront = 1'b1;
    end else if (Redirect) begin
      FlushDecode = 1'b1;
      BubbleEx    = 1'b1;
    end else if (ExIsLoad && (ex1 || ex2)) begin
      StallFront = 1'b1;
      BubbleEx   = 1'b1;
    end
  end
endmodule
