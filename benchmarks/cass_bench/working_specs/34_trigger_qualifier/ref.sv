module trig_qualify (
  input  logic       clk, rst, sig, arm,
  input  logic [1:0] kind,
  output logic       fire
);
  logic s1, s2;
  wire [3:0] seen = {s2 == s1 && s1 == sig, s2 != s1 && s1 != sig, s2 && !s1 && !sig, !s2 && s1 && sig};
  always_ff @(posedge clk)
    if (rst) {s2, s1, fire} <= 3'b110;
    else {s2, s1, fire} <= {s1, sig, arm && seen[kind]};
endmodule
