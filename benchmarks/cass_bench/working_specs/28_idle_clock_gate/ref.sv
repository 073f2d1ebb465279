module idle_gate (
  input  logic       clk, resetb, busy, test_mode,
  input  logic [3:0] linger,
  output logic       gate_en
);
  logic [3:0] idle;
  assign gate_en = busy || test_mode || idle < linger;
  always_ff @(posedge clk or negedge resetb)
    if (!resetb) idle <= '0;
    else idle <= busy ? 4'd0 : idle + {3'b0, idle != 4'd15};
endmodule
