module uptime16 (
  input  logic       clk, rst, tick_en, rd, sel_hi,
  output logic [7:0] dout
);
  logic [15:0] count;
  logic [7:0]  snapshot;
  assign dout = sel_hi ? snapshot : count[7:0];
  always_ff @(posedge clk)
    if (rst) {count, snapshot} <= '0;
    else {count, snapshot} <= {count + 16'(tick_en), rd && !sel_hi ? count[15:8] : snapshot};
endmodule
