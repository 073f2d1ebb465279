module bldc_commutator (
  input  logic       clk, nrst,
  input  logic [2:0] hall,
  input  logic       reverse, pwm, brake,
  output logic [2:0] high, low,
  output logic       hall_err
);
  localparam logic [2:0] U = 3'b001, V = 3'b010, W = 3'b100;
  logic [2:0] source, sink;
  always_comb
    case (hall)
      3'b001:  {source, sink} = {U, V};
      3'b011:  {source, sink} = {U, W};
      3'b010:  {source, sink} = {V, W};
      3'b110:  {source, sink} = {V, U};
      3'b100:  {source, sink} = {W, U};
      3'b101:  {source, sink} = {W, V};
      default: {source, sink} = '0;
    endcase
  wire [2:0] want_high = brake || !pwm ? 3'b000 : reverse ? sink : source;
  wire [2:0] want_low  = brake ? 3'b111 : reverse ? source : sink;
  always_ff @(posedge clk or negedge nrst)
    if (!nrst) {high, low, hall_err} <= '0;
    else begin
      high     <= want_high & ~low;
      low      <= want_low & ~high;
      hall_err <= source == 3'b000;
    end
endmodule
