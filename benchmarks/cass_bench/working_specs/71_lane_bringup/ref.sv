module lane_bringup (
  input  logic clk,
  input  logic rst_n,
  input  logic sig_det,
  input  logic sym_vld,
  input  logic [1:0] sym,
  output logic [1:0] state,
  output logic link_up
);
  localparam [1:0] DOWN = 2'd0, ALIGN = 2'd1, CONFIRM = 2'd3, UP = 2'd2;
  localparam [1:0] DATA = 2'd0, TRAIN = 2'd1, READY = 2'd2, BAD = 2'd3;
  logic [2:0] n;
  assign link_up = state == UP;
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) {state, n} <= {DOWN, 3'd0};
    else if (!sig_det) {state, n} <= {DOWN, 3'd0};
    else if (state == DOWN) state <= ALIGN;
    else if (sym_vld)
      case ({state, sym})
        {ALIGN, TRAIN}, {ALIGN, READY}: {state, n} <= n == 3'd3 ? {CONFIRM, 3'd0} : {ALIGN, n + 3'd1};
        {ALIGN, DATA}, {ALIGN, BAD}, {CONFIRM, BAD}: {state, n} <= {ALIGN, 3'd0};
        {CONFIRM, READY}: {state, n} <= n == 3'd1 ? {UP, 3'd0} : {CONFIRM, n + 3'd1};
        {CONFIRM, TRAIN}, {UP, TRAIN}: {state, n} <= {CONFIRM, 3'd0};
        {UP, BAD}: {state, n} <= n >= 3'd3 ? {ALIGN, 3'd0} : {UP, n + 3'd2};
        {UP, DATA}: if (n != 3'd0) n <= n - 3'd1;
        default: ;
      endcase
endmodule
