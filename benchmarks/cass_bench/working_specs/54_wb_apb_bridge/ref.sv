module wb2apb #(
  parameter TIMEOUT = 8
) (
  input  logic wb_clk_i,
  input  logic wb_rst_i,
  input  logic wb_cyc_i,
  input  logic wb_stb_i,
  input  logic wb_we_i,
  input  logic [7:0] wb_adr_i,
  input  logic [15:0] wb_dat_i,
  output logic [15:0] wb_dat_o,
  output logic wb_ack_o,
  output logic wb_err_o,
  output logic [1:0] psel,
  output logic penable,
  output logic pwrite,
  output logic [5:0] paddr,
  output logic [15:0] pwdata,
  input  logic [1:0] pready,
  input  logic [1:0] pslverr,
  input  logic [15:0] prdata0,
  input  logic [15:0] prdata1
);
  typedef enum logic [2:0] {IDLE, SETUP, ACCESS, ACK, ERR} state_t;
  state_t state;
  logic target, orphaned;
  logic [7:0] waited;
  wire unmapped = wb_adr_i[6] || (wb_adr_i[7] && wb_we_i);
  wire finishing = pready[target] || waited == TIMEOUT - 1;
  assign penable = state == ACCESS;
  assign psel = state == SETUP || penable ? {target, !target} : 2'b00;
  assign wb_ack_o = state == ACK;
  assign wb_err_o = state == ERR;
  always_ff @(posedge wb_clk_i) begin
    if (wb_rst_i) begin
      state <= IDLE;
      {target, orphaned, waited} <= '0;
      {pwrite, paddr, pwdata, wb_dat_o} <= '0;
    end else begin
      wb_dat_o <= '0;
      case (state)
        IDLE: if (wb_cyc_i && wb_stb_i) begin
          target <= wb_adr_i[7];
          paddr <= wb_adr_i[5:0];
          pwrite <= wb_we_i;
          pwdata <= wb_dat_i;
          if (unmapped) state <= ERR;
          else state <= SETUP;
        end
        SETUP: begin
          state <= ACCESS;
          waited <= '0;
          orphaned <= !wb_cyc_i;
        end
        ACCESS: begin
          waited <= waited + 8'd1;
          if (!wb_cyc_i) orphaned <= 1'b1;
          if (finishing && (orphaned || !wb_cyc_i)) begin
            state <= IDLE;
          end else if (pready[target] && !pslverr[target]) begin
            state <= ACK;
            if (!pwrite) wb_dat_o <= target ? prdata1 : prdata0;
          end else if (finishing) begin
            state <= ERR;
          end
        end
        default: state <= IDLE;
      endcase
    end
  end
endmodule
