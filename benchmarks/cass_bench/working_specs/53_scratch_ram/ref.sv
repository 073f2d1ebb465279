module scratch_ram (
  input  logic CK,
  input  logic RSTB,
  input  logic WIPE,
  input  logic [2:0] WEN,
  input  logic [2:0] WA,
  input  logic [23:0] D,
  input  logic REN,
  input  logic [2:0] RA,
  output logic [23:0] Q,
  output logic [2:0] QV
);
  for (genvar b = 0; b < 3; b++) begin : lane
    logic [7:0] mem [0:7];
    logic [7:0] written, q;
    logic qv;
    wire [7:0] din = D[8*b +: 8];
    wire [7:0] target = WEN[b] ? 8'd0 : 8'd1 << WA;
    wire [7:0] written_next = (WIPE ? 8'd0 : written) | target;
    assign Q[8*b +: 8] = q;
    assign QV[b] = qv;
    always_ff @(posedge CK) if (!WEN[b]) mem[WA] <= din;
    always_ff @(posedge CK or negedge RSTB) begin
      if (!RSTB) begin
        {written, q, qv} <= '0;
      end else begin
        written <= written_next;
        if (!REN) qv <= written_next[RA];
        if (!REN) q <= target[RA] ? din : written_next[RA] ? mem[RA] : 8'd0;
      end
    end
  end
endmodule
