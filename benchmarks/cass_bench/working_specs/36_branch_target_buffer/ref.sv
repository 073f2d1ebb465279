module btb4 (
  input  logic       clk, rst,
  input  logic [7:0] pc,
  output logic       hit,
  output logic [7:0] next_pc,
  input  logic       upd, upd_taken,
  input  logic [7:0] upd_pc, upd_target,
  input  logic       invalidate,
  output logic [3:0] valid
);
  logic [7:0] tag [4];
  logic [7:0] target [4];
  logic [1:0] confidence [4];
  logic [3:0] fetch_match, upd_match;

  for (genvar i = 0; i < 4; i++) begin : g_match
    assign fetch_match[i] = valid[i] && tag[i] == pc;
    assign upd_match[i]   = valid[i] && tag[i] == upd_pc;
  end

  function automatic logic [1:0] lowest(input logic [3:0] bits);
    casez (bits)
      4'b???1: lowest = 2'd0;
      4'b??10: lowest = 2'd1;
      4'b?100: lowest = 2'd2;
      default: lowest = 2'd3;
    endcase
  endfunction

  wire [1:0] way   = lowest(fetch_match);
  wire [1:0] known = lowest(upd_match);
  assign hit     = fetch_match != 4'd0;
  assign next_pc = hit && confidence[way] >= 2'd2 ? target[way] : pc + 8'd1;

  wire [1:0] weak_lo = confidence[0] < confidence[1] ? 2'd0 : 2'd1;
  wire [1:0] weak_hi = confidence[2] < confidence[3] ? 2'd2 : 2'd3;
  wire [1:0] weakest = confidence[weak_lo] < confidence[weak_hi] ? weak_lo : weak_hi;
  wire [1:0] victim  = valid == 4'hF ? weakest : lowest(~valid);

  always_ff @(posedge clk) begin
    if (rst || invalidate) begin
      valid <= '0;
    end else if (upd && upd_match != 4'd0) begin
      if (!upd_taken) begin
        if (confidence[known] == 2'd0) valid[known] <= 1'b0;
        else confidence[known] <= confidence[known] - 2'd1;
      end else if (target[known] != upd_target) begin
        target[known]     <= upd_target;
        confidence[known] <= 2'd1;
      end else if (confidence[known] != 2'd3) begin
        confidence[known] <= confidence[known] + 2'd1;
      end
    end else if (upd && upd_taken) begin
      valid[victim]      <= 1'b1;
      tag[victim]        <= upd_pc;
      target[victim]     <= upd_target;
      confidence[victim] <= 2'd2;
    end
  end
endmodule
