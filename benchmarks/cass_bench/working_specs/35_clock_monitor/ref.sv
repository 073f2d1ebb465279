module freq_monitor #(parameter WINDOW = 16) (
  input  logic       clk_ref, rst_ref_n, toggle_in, lost_clr,
  input  logic [7:0] min_count, max_count,
  output logic [7:0] measured,
  output logic       locked, lost
);
  logic [7:0] phase, count;
  logic [1:0] streak;
  logic       toggle_q;
  wire [7:0] total = count + {7'b0, toggle_in != toggle_q};
  wire last = phase == WINDOW - 1;
  wire good = total >= min_count && max_count >= total;
  assign locked = streak == 2'd3;
  always_ff @(posedge clk_ref or negedge rst_ref_n)
    if (!rst_ref_n) begin
      {phase, count, streak, toggle_q, measured, lost} <= '0;
    end else begin
      toggle_q <= toggle_in;
      phase    <= last ? 8'd0 : phase + 8'd1;
      count    <= last ? 8'd0 : total;
      if (last) begin
        measured <= total;
        if (!good) streak <= '0;
        else if (!locked) streak <= streak + 2'd1;
      end
      lost <= (last && !good && locked) || (lost && !lost_clr);
    end
endmodule
