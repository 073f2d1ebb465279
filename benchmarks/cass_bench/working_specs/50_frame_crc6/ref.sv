module crc6_check (
  input  logic clk,
  input  logic srst,
  input  logic nib_vld,
  input  logic [3:0] nib,
  input  logic sof,
  input  logic eof,
  input  logic [5:0] crc_rx,
  output logic [5:0] crc_calc,
  output logic good,
  output logic wrong,
  output logic cut_short
);
  logic [5:0] crc, next;
  logic in_frame;
  wire use_nib = nib_vld && (sof || in_frame);
  wire [5:0] result = next ^ 6'h15;
  always @* begin
    next = sof ? 6'h3F : crc;
    for (int i = 3; i >= 0; i--) next = (next << 1) ^ (next[5] != nib[i] ? 6'h27 : 6'h00);
  end
  always_ff @(posedge clk) begin
    if (srst) begin
      {crc, in_frame, crc_calc, good, wrong, cut_short} <= '0;
    end else begin
      if (use_nib) crc <= next;
      if (use_nib) in_frame <= !eof;
      if (use_nib && eof) crc_calc <= result;
      good <= use_nib && eof && result == crc_rx;
      wrong <= use_nib && eof && result != crc_rx;
      cut_short <= nib_vld && sof && in_frame;
    end
  end
endmodule
