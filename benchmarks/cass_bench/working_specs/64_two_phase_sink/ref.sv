module toggle_to_stream (
  input  logic clk,
  input  logic nreset,
  input  logic req_tgl,
  input  logic ready,
  output logic valid,
  output logic ack_tgl
);
  logic [1:0] sync;
  assign valid = sync[1] != ack_tgl;
  always_ff @(posedge clk or negedge nreset)
    if (!nreset) {sync, ack_tgl} <= '0;
    else {sync, ack_tgl} <= {sync[0], req_tgl, ack_tgl ^ (valid && ready)};
endmodule
