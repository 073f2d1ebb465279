module axis_beat_pos (
  input  logic aclk,
  input  logic aresetn,
  input  logic tvalid,
  input  logic tready,
  input  logic tlast,
  output logic [2:0] beat_no,
  output logic sop
);
  wire beat = tvalid && tready;
  assign sop = tvalid && beat_no == 3'd0;
  always_ff @(posedge aclk)
    if (!aresetn || (beat && tlast)) beat_no <= 3'd0;
    else if (beat && beat_no != 3'd7) beat_no <= beat_no + 3'd1;
endmodule
