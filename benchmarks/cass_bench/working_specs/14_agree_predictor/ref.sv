module agree_predictor (
  input  logic       clock, reset,
  input  logic [7:0] f_pc,
  input  logic       f_backward,
  output logic       f_taken,
  output logic [2:0] f_slot,
  input  logic       r_valid,
  input  logic [2:0] r_slot,
  input  logic       r_backward, r_taken,
  output logic [7:0] miss_count
);
  logic [1:0] trust [8];
  wire [1:0] fetched = trust[f_slot];
  wire [1:0] retired = trust[r_slot];
  wire       agreed  = r_taken == r_backward;
  wire       missed  = retired[1] != agreed;
  assign f_slot  = f_pc[4:2] ^ f_pc[7:5];
  assign f_taken = fetched[1] ? f_backward : !f_backward;
  always_ff @(posedge clock) begin
    if (reset) begin
      for (int i = 0; i < 8; i++) trust[i] <= 2'd2;
      miss_count <= '0;
    end else if (r_valid) begin
      if (agreed && retired != 2'd3) trust[r_slot] <= retired + 2'd1;
      if (!agreed && retired != 2'd0) trust[r_slot] <= retired - 2'd1;
      if (missed && miss_count != 8'd255) miss_count <= miss_count + 8'd1;
    end
  end
endmodule
