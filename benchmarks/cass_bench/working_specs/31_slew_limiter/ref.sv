module slew_limit (
  input  logic       i_clk, i_rst, i_update,
  input  logic [7:0] i_goal,
  input  logic [3:0] i_rise, i_fall,
  output logic [7:0] o_level,
  output logic       o_there
);
  assign o_there = o_level == i_goal;
  always_ff @(posedge i_clk)
    if (i_rst) o_level <= 8'd128;
    else if (i_update && i_goal > o_level) o_level <= i_goal - o_level > i_rise ? o_level + i_rise : i_goal;
    else if (i_update) o_level <= o_level - i_goal > i_fall ? o_level - i_fall : i_goal;
endmodule
