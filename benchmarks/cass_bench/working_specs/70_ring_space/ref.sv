module ring_space #(
  parameter SLOTS = 12
) (
  input  logic [4:0] head,
  input  logic [4:0] tail,
  output logic [4:0] used,
  output logic [4:0] room,
  output logic [4:0] run
);
  wire wrapped = head < tail;
  assign run = (wrapped ? SLOTS : head) - tail;
  assign used = wrapped ? run + head : run;
  assign room = SLOTS - 1 - used;
endmodule
