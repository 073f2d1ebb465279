module burst_walker (
  input  logic aclk,
  input  logic aresetn,
  input  logic cmd_valid,
  input  logic [11:0] cmd_addr,
  input  logic [3:0] cmd_len,
  input  logic [1:0] cmd_size,
  input  logic [1:0] cmd_kind,
  input  logic beat_ready,
  output logic cmd_ready,
  output logic beat_valid,
  output logic [11:0] beat_addr,
  output logic beat_last
);
  logic [3:0] left;
  logic [11:0] stride, moving;
  wire [11:0] stepped = beat_addr + stride;
  assign beat_last = beat_valid && left == 4'd0;
  assign cmd_ready = !beat_valid || (beat_last && beat_ready);
  always_ff @(posedge aclk) begin
    if (!aresetn) begin
      {beat_valid, beat_addr, left, stride, moving} <= '0;
    end else if (cmd_valid && cmd_ready) begin
      beat_valid <= 1'b1;
      beat_addr <= cmd_addr;
      left <= cmd_len;
      stride <= 12'd1 << cmd_size;
      moving <= cmd_kind == 2'd0 ? '0 : cmd_kind == 2'd2 ? 12'(cmd_len) << cmd_size : '1;
    end else if (beat_valid && beat_ready) begin
      beat_valid <= !beat_last;
      beat_addr <= (beat_addr & ~moving) | (stepped & moving);
      left <= left - 4'd1;
    end
  end
endmodule
