module PackedAlu (
  input  logic        Clock, ResetN, Issue, Signed, ClearSticky,
  input  logic [2:0]  Op,
  input  logic [15:0] A, B,
  output logic [15:0] Result,
  output logic [1:0]  LaneSat,
  output logic        Valid, Sticky
);
  logic [15:0] clamped;
  logic [1:0]  saturated;
  wire signed [17:0] highest = Signed ? 18'sd127 : 18'sd255;
  wire signed [17:0] lowest  = Signed ? -18'sd128 : 18'sd0;

  function automatic logic signed [17:0] widen(input logic [7:0] v, input logic is_signed);
    widen = {{10{is_signed && v[7]}}, v};
  endfunction

  for (genvar n = 0; n < 2; n++) begin : g_lane
    wire signed [17:0] a = widen(A[8*n +: 8], Signed);
    wire signed [17:0] b = widen(B[8*n +: 8], Signed);
    wire signed [17:0] r = widen(Result[8*n +: 8], Signed);
    wire [2:0] shift = b[2:0];
    logic signed [17:0] full;
    always_comb begin
      case (Op)
        3'd0: full = a + b;
        3'd1: full = a - b;
        3'd2: full = (a + b + 18'sd1) >>> 1;
        3'd3: full = a < b ? b - a : a - b;
        3'd4: full = a < b ? a : b;
        3'd5: full = (a * b) >>> (Signed ? 7 : 8);
        3'd6: full = a << shift;
        default: full = a + r;
      endcase
    end
    wire over  = full > highest;
    wire under = full < lowest;
    assign saturated[n] = over || under;
    assign clamped[8*n +: 8] = over ? highest[7:0] : under ? lowest[7:0] : full[7:0];
  end

  always_ff @(posedge Clock or negedge ResetN) begin
    if (!ResetN) begin
      Result  <= '0;
      LaneSat <= '0;
      Valid   <= 1'b0;
      Sticky  <= 1'b0;
    end else begin
      Valid <= Issue;
      if (Issue) begin
        Result  <= clamped;
        LaneSat <= saturated;
      end
      if (Issue && saturated != 2'b00) Sticky <= 1'b1;
      else if (ClearSticky) Sticky <= 1'b0;
    end
  end
endmodule
