module button_events #(parameter STABLE = 4, parameter LONG = 12) (
  input  logic clk, rst_n, btn_n,
  output logic held, short_press, long_press
);
  logic [1:0] sync;
  logic [7:0] run, age;
  wire differs = sync[1] != held;
  wire flip    = differs && run == STABLE - 1;
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      sync <= '0;
      run  <= '0;
      age  <= '0;
      {held, short_press, long_press} <= '0;
    end else begin
      sync <= {sync[0], !btn_n};
      run  <= differs && !flip ? run + 8'd1 : 8'd0;
      if (flip) held <= !held;
      if (!held) age <= '0;
      else if (age != LONG) age <= age + 8'd1;
      long_press  <= held && age == LONG - 1;
      short_press <= held && flip && age < LONG - 1;
    end
endmodule
