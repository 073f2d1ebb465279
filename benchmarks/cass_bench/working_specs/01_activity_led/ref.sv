module activity_led #(parameter HOLD = 10) (
  input  logic clk, rst, hit, mute,
  output logic led
);
  logic [7:0] left;
  assign led = left != 0 && !mute;
  always_ff @(posedge clk)
    if (rst) left <= '0;
    else if (hit) left <= HOLD;
    else if (left != 0) left <= left - 1'b1;
endmodule
