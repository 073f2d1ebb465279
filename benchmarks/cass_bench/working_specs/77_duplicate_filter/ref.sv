module DupFilter #(
  parameter WINDOW = 8
) (
  input  logic Clock,
  input  logic Reset,
  input  logic SeqValid,
  input  logic [7:0] SeqNum,
  output logic [1:0] Verdict,
  output logic [7:0] Newest
);
  // Bit k of seen stands for Newest - k; it is all zeros only before the first frame.
  logic [WINDOW-1:0] seen;
  wire [7:0] ahead = SeqNum - Newest;
  wire [7:0] behind = Newest - SeqNum;
  always_ff @(posedge Clock or posedge Reset) begin
    if (Reset) begin
      seen <= '0;
      {Verdict, Newest} <= '0;
    end else if (!SeqValid) begin
      Verdict <= 2'd0;
    end else if (seen == '0 || (ahead != 8'd0 && !ahead[7])) begin
      Verdict <= 2'd1;
      Newest <= SeqNum;
      seen <= (seen << ahead) | 1'b1;
    end else if (behind >= WINDOW) begin
      Verdict <= 2'd3;
    end else begin
      Verdict <= seen[behind] ? 2'd2 : 2'd1;
      seen[behind] <= 1'b1;
    end
  end
endmodule
