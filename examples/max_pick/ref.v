module max_pick #(parameter WIDTH = 16) (
  input  [WIDTH-1:0] x,
  input  [WIDTH-1:0] y,
  output [WIDTH-1:0] larger,
  output             tie
);
  wire [WIDTH:0] difference = {1'b0, x} - {1'b0, y};
  assign larger = difference[WIDTH] ? y : x;
  assign tie = ~|difference;
endmodule
