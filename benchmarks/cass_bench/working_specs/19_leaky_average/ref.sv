module leaky_avg #(parameter SHIFT = 3) (
  input  logic       clk, reset_n, stb,
  input  logic [9:0] x,
  output logic [9:0] y
);
  logic [SHIFT+9:0] acc;
  logic             primed;
  assign y = acc >> SHIFT;
  always_ff @(posedge clk)
    if (!reset_n) {primed, acc} <= '0;
    else if (stb) {primed, acc} <= {1'b1, primed ? acc - y + x : {x, {SHIFT{1'b0}}}};
endmodule
