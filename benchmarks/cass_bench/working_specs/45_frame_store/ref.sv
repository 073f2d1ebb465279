module frame_store #(
  parameter AW = 4
) (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic wr_valid_i,
  input  logic [7:0] wr_data_i,
  input  logic wr_last_i,
  input  logic wr_bad_i,
  output logic rd_valid_o,
  output logic [7:0] rd_data_o,
  output logic rd_last_o,
  input  logic rd_ready_i,
  output logic [AW+1-1:0] frames_o,
  output logic drop_bad_o,
  output logic drop_full_o
);
  logic [8:0] mem [0:2**AW-1];
  logic [AW:0] wr_ptr, commit_ptr, rd_ptr;
  logic skipping, was_bad;
  wire [AW:0] used = wr_ptr - rd_ptr;
  wire full = used[AW];
  wire abandon = wr_valid_i && !skipping && (wr_bad_i || full);
  wire store = wr_valid_i && !skipping && !abandon;
  wire commit = store && wr_last_i;
  wire consume = rd_valid_o && rd_ready_i;
  wire cause_bad = skipping ? was_bad : wr_bad_i;
  assign rd_valid_o = rd_ptr != commit_ptr;
  assign {rd_last_o, rd_data_o} = rd_valid_o ? mem[rd_ptr[AW-1:0]] : '0;
  always_ff @(posedge clk_i) begin
    if (store) mem[wr_ptr[AW-1:0]] <= {wr_last_i, wr_data_i};
  end
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      wr_ptr <= '0;
      commit_ptr <= '0;
      rd_ptr <= '0;
      frames_o <= '0;
      skipping <= 1'b0;
      was_bad <= 1'b0;
      drop_bad_o <= 1'b0;
      drop_full_o <= 1'b0;
    end else begin
      drop_bad_o <= 1'b0;
      drop_full_o <= 1'b0;
      if (store) wr_ptr <= wr_ptr + 1'b1;
      if (commit) commit_ptr <= wr_ptr + 1'b1;
      if (consume) rd_ptr <= rd_ptr + 1'b1;
      if (abandon) begin
        wr_ptr <= commit_ptr;
        skipping <= 1'b1;
        was_bad <= wr_bad_i;
      end
      if (wr_valid_i && wr_last_i && !store) begin
        skipping <= 1'b0;
        drop_bad_o <= cause_bad;
        drop_full_o <= !cause_bad;
      end
      case ({commit, consume && rd_last_o})
        2'b10: frames_o <= frames_o + 1'b1;
        2'b01: frames_o <= frames_o - 1'b1;
        default: ;
      endcase
    end
  end
endmodule
