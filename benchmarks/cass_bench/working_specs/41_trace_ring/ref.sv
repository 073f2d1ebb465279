module trace_ring #(
  parameter W = 8,
  parameter DEPTH = 4
) (
  input  logic clk,
  input  logic rst,
  input  logic put,
  input  logic [W-1:0] sample,
  input  logic get,
  output logic [W-1:0] oldest,
  output logic [3:0] fill,
  output logic lost
);
  logic [W-1:0] mem [0:DEPTH-1];
  logic [$clog2(DEPTH)-1:0] rd, wr;
  wire take = get && fill != 0;
  wire evict = put && !get && fill == DEPTH;
  assign oldest = fill == 0 ? '0 : mem[rd];
  always_ff @(posedge clk) begin
    if (rst) begin
      rd <= '0;
      wr <= '0;
      fill <= '0;
      lost <= 1'b0;
    end else begin
      if (put) mem[wr] <= sample;
      if (put) wr <= wr == DEPTH - 1 ? '0 : wr + 1'b1;
      if (take || evict) rd <= rd == DEPTH - 1 ? '0 : rd + 1'b1;
      fill <= fill + put - (take || evict);
      if (evict) lost <= 1'b1;
      else if (take) lost <= 1'b0;
    end
  end
endmodule
