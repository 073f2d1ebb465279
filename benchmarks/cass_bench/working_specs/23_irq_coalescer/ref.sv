module irq_coalescer (
  input  logic       clk, arst, evt, urgent, ack,
  input  logic [3:0] batch,
  input  logic [5:0] patience,
  output logic       irq,
  output logic [3:0] reported, backlog
);
  logic [5:0] age;
  wire [3:0] total = evt && backlog != 4'd15 ? backlog + 4'd1 : backlog;
  wire ripe = total >= batch || (evt && urgent) || age >= patience;
  always_ff @(posedge clk or posedge arst)
    if (arst) begin
      irq      <= 1'b0;
      reported <= '0;
      backlog  <= '0;
      age      <= '0;
    end else if (!irq && total != 4'd0 && ripe) begin
      irq      <= 1'b1;
      reported <= total;
      backlog  <= '0;
      age      <= '0;
    end else begin
      if (ack) irq <= 1'b0;
      backlog <= total;
      if (total != 4'd0 && age != 6'd63) age <= age + 6'd1;
    end
endmodule
