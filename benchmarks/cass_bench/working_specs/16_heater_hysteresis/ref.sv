module HeaterCtl (
  input  logic              Clk, Rst, SampleValid, DoorOpen,
  input  logic signed [7:0] Temp, Target,
  input  logic [3:0]        Band,
  output logic              HeatOn
);
  wire signed [9:0] excess = Temp - Target, band = {6'b0, Band};
  always_ff @(posedge Clk or posedge Rst)
    if (Rst) HeatOn <= 1'b0;
    else if (DoorOpen) HeatOn <= 1'b0;
    else if (SampleValid) HeatOn <= excess < (HeatOn ? band : -band);
endmodule
