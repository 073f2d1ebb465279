module read_reorder #(
  parameter DW = 8
) (
  input  logic clk,
  input  logic rst,
  input  logic iss_valid,
  input  logic [2:0] iss_user,
  output logic iss_ready,
  output logic [1:0] iss_id,
  input  logic rsp_valid,
  input  logic [1:0] rsp_id,
  input  logic [DW-1:0] rsp_data,
  input  logic rsp_err,
  output logic out_valid,
  output logic [DW-1:0] out_data,
  output logic [2:0] out_user,
  output logic out_err,
  input  logic out_ready,
  input  logic abort,
  output logic stray
);
  logic [DW-1:0] data [0:3];
  logic [2:0] user [0:3];
  logic [3:0] in_use, answered, cancelled, errored;
  logic [1:0] head;
  wire issue = iss_valid && iss_ready;
  wire expected = rsp_valid && in_use[rsp_id] && !answered[rsp_id];
  wire retire = answered[head] && (cancelled[head] || out_ready);
  assign iss_ready = !in_use[iss_id];
  assign out_valid = answered[head] && !cancelled[head];
  assign out_err = errored[head];
  assign out_user = out_valid ? user[head] : '0;
  assign out_data = out_valid && !out_err ? data[head] : '1;
  always_ff @(posedge clk) begin
    if (issue) user[iss_id] <= iss_user;
    if (expected) data[rsp_id] <= rsp_data;
  end
  always_ff @(posedge clk) begin
    if (rst) begin
      in_use <= '0;
      answered <= '0;
      cancelled <= '0;
      errored <= '0;
      head <= '0;
      iss_id <= '0;
      stray <= 1'b0;
    end else begin
      stray <= rsp_valid && !expected;
      if (abort) cancelled <= in_use;
      if (issue) begin
        in_use[iss_id] <= 1'b1;
        cancelled[iss_id] <= 1'b0;
        iss_id <= iss_id + 2'd1;
      end
      if (expected) begin
        answered[rsp_id] <= 1'b1;
        errored[rsp_id] <= rsp_err;
      end
      if (retire) begin
        in_use[head] <= 1'b0;
        answered[head] <= 1'b0;
        head <= head + 2'd1;
      end
    end
  end
endmodule
