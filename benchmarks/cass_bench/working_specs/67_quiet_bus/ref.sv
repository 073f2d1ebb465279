module ribbon_invert (
  input  logic i_clk,
  input  logic i_rst,
  input  logic i_load,
  input  logic [5:0] i_word,
  output logic [5:0] o_pins,
  output logic o_inv
);
  wire [5:0] diff = i_word ^ o_pins;
  wire [2:0] votes = 3'd0 + diff[0] + diff[1] + diff[2] + diff[3] + diff[4] + diff[5] + o_inv;
  always_ff @(posedge i_clk)
    if (i_rst) {o_inv, o_pins} <= 7'h40;
    else if (i_load) {o_inv, o_pins} <= votes > 3'd3 ? {1'b1, ~i_word} : {1'b0, i_word};
endmodule
