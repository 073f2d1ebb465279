module bridge_pwm (
  input  logic       clk, rst_n, run, wr,
  input  logic [7:0] top_in, duty_in,
  input  logic [2:0] dead,
  input  logic       fault, fault_clr,
  output logic [7:0] carrier,
  output logic       gate_hi, gate_lo, pending, tripped
);
  logic [7:0] top, duty, top_shadow, duty_shadow;
  logic [2:0] hi_age, lo_age;
  logic       falling;
  wire valley  = carrier == 8'd0;
  wire live    = run && !fault && !tripped;
  wire want_hi = live && carrier < duty;
  wire want_lo = live && carrier >= duty;

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      carrier <= '0;
      falling <= 1'b0;
    end else if (!run) begin
      carrier <= '0;
      falling <= 1'b0;
    end else if (!valley && (falling || carrier == top)) begin
      carrier <= carrier - 8'd1;
      falling <= 1'b1;
    end else begin
      carrier <= carrier + 8'd1;
      falling <= 1'b0;
    end

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      {top, top_shadow} <= {8'd4, 8'd4};
      {duty, duty_shadow, pending} <= '0;
    end else begin
      if (valley) begin
        top     <= top_shadow;
        duty    <= duty_shadow;
        pending <= 1'b0;
      end
      if (wr) begin
        top_shadow  <= top_in < 8'd2 ? 8'd2 : top_in;
        duty_shadow <= duty_in;
        pending     <= 1'b1;
      end
    end

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      {hi_age, lo_age, gate_hi, gate_lo, tripped} <= '0;
    end else begin
      hi_age  <= want_hi ? hi_age + {2'b0, hi_age != 3'd7} : 3'd0;
      lo_age  <= want_lo ? lo_age + {2'b0, lo_age != 3'd7} : 3'd0;
      gate_hi <= want_hi && hi_age >= dead;
      gate_lo <= want_lo && lo_age >= dead;
      if (fault) tripped <= 1'b1;
      else if (fault_clr && valley) tripped <= 1'b0;
    end
endmodule
