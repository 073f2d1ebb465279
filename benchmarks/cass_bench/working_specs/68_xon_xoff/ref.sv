module xonxoff_gen #(
  parameter HIGH = 12,
  parameter LOW = 4,
  parameter REPEAT = 5
) (
  input  logic clk,
  input  logic resetn,
  input  logic [4:0] level,
  input  logic rx_char,
  input  logic ctl_ready,
  output logic paused,
  output logic ctl_valid,
  output logic [7:0] ctl_char
);
  logic [3:0] heard;
  wire change = paused ? LOW >= level : level >= HIGH;
  wire counted = paused && !ctl_valid && rx_char;
  assign ctl_char = paused ? 8'h13 : 8'h11;
  always_ff @(posedge clk or negedge resetn) begin
    if (!resetn) begin
      paused <= 1'b0;
      ctl_valid <= 1'b0;
      heard <= '0;
    end else if (change || (counted && heard == REPEAT - 1)) begin
      paused <= paused ^ change;
      ctl_valid <= 1'b1;
      heard <= '0;
    end else begin
      if (counted) heard <= heard + 4'd1;
      if (ctl_ready) ctl_valid <= 1'b0;
    end
  end
endmodule
