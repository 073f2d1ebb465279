module issue_scoreboard (
  input  logic       clk, rst_n, req,
  input  logic [2:0] src_a, src_b, dst,
  input  logic       wb,
  input  logic [2:0] wb_reg,
  input  logic       kill,
  output logic       go,
  output logic [7:0] busy,
  output logic       bad_wb
);
  logic [3:0] outstanding;
  wire [7:0] still = wb ? busy & ~(8'd1 << wb_reg) : busy;
  wire writes = dst != 3'd0;
  wire hazard = still[src_a] || still[src_b] || still[dst];
  always_comb begin
    outstanding = '0;
    for (int i = 1; i < 8; i++) outstanding = outstanding + still[i];
  end
  assign go = req && !kill && !hazard && !(writes && outstanding == 4'd3);
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      busy   <= '0;
      bad_wb <= 1'b0;
    end else begin
      bad_wb <= wb && !busy[wb_reg] && !kill;
      if (kill) busy <= '0;
      else if (go && writes) busy <= still | (8'd1 << dst);
      else busy <= still;
    end
endmodule
