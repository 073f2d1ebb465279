module tag_pool #(
  parameter TAGS = 6
) (
  input  logic clk,
  input  logic rst_b,
  input  logic alloc,
  output logic tag_avail,
  output logic [2:0] tag,
  input  logic retire,
  input  logic [2:0] retire_tag,
  output logic [3:0] in_flight,
  output logic bogus
);
  logic [7:0] busy;
  logic [2:0] start;
  wire give = alloc && tag_avail;
  wire take = retire && busy[retire_tag];
  assign tag_avail = in_flight != TAGS;
  always @* begin
    tag = 3'd0;
    for (int i = TAGS - 1; i >= 0; i--) if (!busy[i]) tag = i[2:0];
    for (int i = TAGS - 1; i >= 0; i--) if (!busy[i] && i >= start) tag = i[2:0];
  end
  always_ff @(posedge clk or negedge rst_b) begin
    if (!rst_b) begin
      busy <= '0;
      {start, in_flight, bogus} <= '0;
    end else begin
      if (give) busy[tag] <= 1'b1;
      if (give) start <= tag + 3'd1;
      if (take) busy[retire_tag] <= 1'b0;
      in_flight <= in_flight + give - take;
      bogus <= retire && !take;
    end
  end
endmodule
