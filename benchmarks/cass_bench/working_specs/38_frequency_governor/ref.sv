module perf_governor (
  input  logic       clk, rst_l, poll,
  input  logic [6:0] load,
  input  logic       hot, change_ack,
  output logic [2:0] level,
  output logic       change_req
);
  logic [1:0] streak;
  logic [2:0] wanted;
  wire quiet = !hot && load < 7'd30;
  always_comb
    if (hot) wanted = level < 3'd2 ? 3'd0 : level - 3'd2;
    else if (load >= 7'd95) wanted = 3'd7;
    else if (load >= 7'd70 && level != 3'd7) wanted = level + 3'd1;
    else if (quiet && streak == 2'd2 && level != 3'd0) wanted = level - 3'd1;
    else wanted = level;
  always_ff @(posedge clk)
    if (!rst_l) begin
      level <= 3'd2;
      {streak, change_req} <= '0;
    end else if (change_req) begin
      change_req <= !change_ack;
    end else if (poll) begin
      level      <= wanted;
      change_req <= wanted != level;
      streak     <= quiet && streak != 2'd2 ? streak + 2'd1 : 2'd0;
    end
endmodule
