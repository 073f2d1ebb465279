module mem_qos_arb #(
  parameter MAX_HOLD = 6,
  parameter PATIENCE = 3
) (
  input  logic Clk,
  input  logic Rst,
  input  logic [3:0] Req,
  input  logic [3:0] Urgent,
  input  logic Done,
  output logic [3:0] Gnt,
  output logic [3:0] Starved,
  output logic Evicted
);
  logic [1:0] first, winner, index;
  logic [3:0] held;
  wire [3:0] candidates = Req & ~Gnt;
  wire [3:0] hungry = candidates & Starved;
  wire [3:0] pressing = candidates & Urgent;
  wire [3:0] pool = pressing != '0 ? pressing : candidates;
  wire vacant = Done || (Req & Gnt) == '0;
  wire evict = !vacant && held == MAX_HOLD && candidates != '0;
  wire arbitrate = vacant || evict;
  always @* begin
    winner = first;
    for (int i = 3; i >= 0; i--) begin
      index = first + i[1:0];
      if (pool[index]) winner = index;
    end
    for (int i = 3; i >= 0; i--)
      if (hungry[i]) winner = i[1:0];
  end
  always_ff @(posedge Clk) begin
    if (Rst) begin
      Gnt <= '0;
      Evicted <= 1'b0;
      first <= 2'd0;
      held <= 4'd0;
    end else begin
      Evicted <= evict;
      if (!arbitrate) begin
        if (held != MAX_HOLD) held <= held + 4'd1;
      end else if (candidates == '0) begin
        Gnt <= '0;
      end else begin
        Gnt <= 4'd1 << winner;
        first <= winner + 2'd1;
        held <= 4'd1;
      end
    end
  end
  for (genvar m = 0; m < 4; m++) begin : master
    logic [2:0] losses;
    assign Starved[m] = losses == PATIENCE;
    always_ff @(posedge Clk) begin
      if (Rst || !Req[m]) losses <= '0;
      else if (arbitrate && candidates[m]) begin
        if (winner == m) losses <= '0;
        else if (!Starved[m]) losses <= losses + 3'd1;
      end
    end
  end
endmodule
