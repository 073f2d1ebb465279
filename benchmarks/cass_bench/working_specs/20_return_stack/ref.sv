module return_stack #(parameter AW = 12, parameter DEPTH = 4) (
  input  logic          clk, rst, call, ret, flush,
  input  logic [AW-1:0] pc,
  output logic [AW-1:0] target,
  output logic          hit,
  output logic [3:0]    used
);
  logic [AW-1:0] slots [DEPTH];
  logic [$clog2(DEPTH)-1:0] top;
  wire  [$clog2(DEPTH)-1:0] above = top + 1'b1;
  wire  [AW-1:0] link = pc + 4;
  assign hit    = used != 4'd0;
  assign target = hit ? slots[top] : '0;
  always_ff @(posedge clk)
    if (rst || flush) begin
      top  <= '0;
      used <= '0;
    end else if (call && ret && hit) begin
      slots[top] <= link;
    end else if (call) begin
      slots[above] <= link;
      top <= above;
      if (used != DEPTH) used <= used + 4'd1;
    end else if (ret && hit) begin
      top  <= top - 1'b1;
      used <= used - 4'd1;
    end
endmodule
