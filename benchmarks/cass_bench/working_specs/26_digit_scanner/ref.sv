module DIGIT_SCAN #(parameter SLOT = 5) (
  input  logic        CLK, RST_N,
  input  logic [15:0] VALUE,
  input  logic        LZB,
  output logic [3:0]  AN_N, NIBBLE,
  output logic        FRAME
);
  logic [15:0] shown;
  logic [3:0]  phase;
  logic [1:0]  digit;
  wire [15:0] upper = shown >> {digit, 2'b00};
  wire slot_end = phase == SLOT - 1;
  wire leading  = LZB && digit != 2'd0 && upper == 16'd0;
  assign NIBBLE = upper[3:0];
  assign FRAME  = slot_end && digit == 2'd0;
  assign AN_N   = phase == 4'd0 || leading ? 4'hF : ~(4'd1 << digit);
  always_ff @(posedge CLK or negedge RST_N)
    if (!RST_N) begin
      shown <= '0;
      phase <= '0;
      digit <= 2'd3;
    end else begin
      phase <= slot_end ? 4'd0 : phase + 4'd1;
      if (slot_end) digit <= digit - 2'd1;
      if (FRAME) shown <= VALUE;
    end
endmodule
