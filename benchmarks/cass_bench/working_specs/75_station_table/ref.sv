module station_table (
  input  logic clk,
  input  logic rst_n,
  input  logic frm_valid,
  input  logic [1:0] frm_port,
  input  logic [7:0] frm_src,
  input  logic [7:0] frm_dst,
  input  logic age_tick,
  output logic fwd_valid,
  output logic [3:0] fwd_mask,
  output logic moved,
  output logic [2:0] entries
);
  logic [31:0] station;
  logic [7:0] port, life;
  logic [3:0] reach;
  logic [1:0] slot, least;
  logic known;
  wire sound = frm_valid && !frm_src[7];
  wire learn = sound && (known || least != 2'd3);
  always @* begin
    reach = 4'b1111;
    entries = 3'd0;
    known = 1'b0;
    slot = 2'd0;
    least = 2'd3;
    for (int e = 0; e < 4; e++) begin
      if (life[2*e +: 2] < least) begin
        least = life[2*e +: 2];
        slot = e[1:0];
      end
    end
    for (int e = 0; e < 4; e++) begin
      if (life[2*e +: 2] != 2'd0) begin
        entries = entries + 3'd1;
        if (station[8*e +: 8] == frm_dst) reach = 4'd1 << port[2*e +: 2];
        if (station[8*e +: 8] == frm_src) begin
          known = 1'b1;
          slot = e[1:0];
        end
      end
    end
  end
  always_ff @(posedge clk) begin
    if (!rst_n) begin
      {station, port, life} <= '0;
      {fwd_valid, fwd_mask, moved} <= '0;
    end else begin
      fwd_valid <= frm_valid;
      fwd_mask <= sound ? reach & ~(4'd1 << frm_port) : 4'd0;
      moved <= sound && known && port[2*slot +: 2] != frm_port;
      for (int e = 0; e < 4; e++) begin
        if (learn && slot == e) begin
          station[8*e +: 8] <= frm_src;
          port[2*e +: 2] <= frm_port;
          life[2*e +: 2] <= 2'd3;
        end else if (age_tick && life[2*e +: 2] != 2'd0) begin
          life[2*e +: 2] <= life[2*e +: 2] - 2'd1;
        end
      end
    end
  end
endmodule
