module window_wdt (
  input  logic       clk_i, rst_ni, en_i, kick_i,
  input  logic [7:0] key_i, open_i, limit_i,
  output logic [7:0] count_o,
  output logic [1:0] cause_o,
  output logic       bite_o
);
  localparam logic [7:0] KEY = 8'hC5;
  assign bite_o = cause_o != 2'd0;
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      count_o <= '0;
      cause_o <= '0;
    end else if (!bite_o) begin
      if (!en_i) begin
        count_o <= '0;
      end else if (kick_i) begin
        if (key_i != KEY) cause_o <= 2'd2;
        else if (count_o < open_i) cause_o <= 2'd1;
        else count_o <= '0;
      end else if (count_o >= limit_i) begin
        cause_o <= 2'd3;
      end else begin
        count_o <= count_o + 8'd1;
      end
    end
  end
endmodule
