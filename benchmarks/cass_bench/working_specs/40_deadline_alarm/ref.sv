module deadline_alarm #(parameter Width = 8) (
  input  logic             clk_i, rst_ni, set_i, cancel_i,
  input  logic [Width-1:0] now_i, when_i,
  output logic             armed_o, ring_o
);
  logic [Width-1:0] deadline;
  wire reached = $signed(Width'(now_i - deadline)) >= 0;
  always_ff @(posedge clk_i) if (set_i) deadline <= when_i;
  always_ff @(posedge clk_i or negedge rst_ni)
    if (!rst_ni) {armed_o, ring_o} <= '0;
    else {armed_o, ring_o} <= set_i || cancel_i ? {set_i, 1'b0} : {armed_o && !reached, armed_o && reached};
endmodule
