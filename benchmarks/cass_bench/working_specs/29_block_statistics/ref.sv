module block_stats #(parameter W = 8, parameter LOG2N = 2) (
  input  logic                aclk, aresetn, sample_en,
  input  logic signed [W-1:0] sample,
  input  logic                restart,
  output logic                stats_en,
  output logic signed [W-1:0] mean,
  output logic [W-1:0]        swing
);
  localparam signed [W+LOG2N-1:0] HALF = 1 << (LOG2N - 1);
  logic [LOG2N-1:0] count;
  logic signed [W+LOG2N-1:0] sum;
  logic signed [W-1:0] lo, hi;
  wire first = restart || count == 0;
  wire last  = sample_en && !restart && &count;
  wire signed [W+LOG2N-1:0] sum_d = (first ? HALF : sum) + sample;
  wire signed [W-1:0] lo_d = first || sample < lo ? sample : lo;
  wire signed [W-1:0] hi_d = first || sample > hi ? sample : hi;
  always_ff @(posedge aclk)
    if (!aresetn) begin
      {count, stats_en, mean, swing} <= '0;
    end else begin
      stats_en <= last;
      count    <= (restart ? '0 : count) + sample_en;
      if (sample_en) {sum, lo, hi} <= {sum_d, lo_d, hi_d};
      if (last) begin
        mean  <= sum_d >>> LOG2N;
        swing <= hi_d - lo_d;
      end
    end
endmodule
