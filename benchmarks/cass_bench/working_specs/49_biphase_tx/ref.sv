module BiphaseTx (
  input  logic Clk,
  input  logic ResetN,
  input  logic HalfTick,
  input  logic TxBit,
  output logic Line,
  output logic BitTaken
);
  logic middle;
  assign BitTaken = HalfTick && middle;
  always_ff @(posedge Clk or negedge ResetN)
    if (!ResetN) {Line, middle} <= 2'b10;
    else if (HalfTick) {Line, middle} <= {Line ^ !(middle && TxBit), !middle};
endmodule
