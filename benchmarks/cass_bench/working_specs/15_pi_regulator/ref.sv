module pi_regulator (
  input  logic               clk, rst, in_valid,
  input  logic signed [7:0]  setpoint, measured,
  input  logic [3:0]         kp, ki,
  input  logic               clear,
  output logic               out_valid,
  output logic signed [7:0]  drive,
  output logic               sat_hi, sat_lo,
  output logic signed [11:0] integ
);
  localparam signed [15:0] INTEG_MAX = 2000;
  localparam signed [15:0] DRIVE_MAX = 100;
  logic               busy;
  logic signed [15:0] e_raw, e, p_term, i_term, sum, integ_d, u, drive_d;
  logic               frozen;

  always_comb begin
    e_raw = setpoint - measured;
    if (e_raw > 1 || e_raw < -1) e = e_raw;
    else e = '0;
  end

  always_ff @(posedge clk) begin
    busy <= in_valid && !rst;
    if (in_valid) begin
      p_term <= e * $signed({1'b0, kp});
      i_term <= e * $signed({1'b0, ki});
    end
  end

  always_comb begin
    frozen = i_term < 0 ? sat_lo : sat_hi;
    sum    = integ + i_term;
    if (frozen) integ_d = integ;
    else if (sum > INTEG_MAX) integ_d = INTEG_MAX;
    else if (sum < -INTEG_MAX) integ_d = -INTEG_MAX;
    else integ_d = sum;
    u = (p_term + integ_d) >>> 4;
    if (u > DRIVE_MAX) drive_d = DRIVE_MAX;
    else if (u < -DRIVE_MAX) drive_d = -DRIVE_MAX;
    else drive_d = u;
  end

  always_ff @(posedge clk) begin
    if (rst || clear) begin
      out_valid <= 1'b0;
      drive     <= '0;
      integ     <= '0;
      sat_hi    <= 1'b0;
      sat_lo    <= 1'b0;
    end else begin
      out_valid <= busy;
      if (busy) begin
        integ  <= integ_d[11:0];
        drive  <= drive_d[7:0];
        sat_hi <= u > DRIVE_MAX;
        sat_lo <= u < -DRIVE_MAX;
      end
    end
  end
endmodule
