module tw_master #(
  parameter HALF = 2
) (
  input  logic clk,
  input  logic rst,
  input  logic start,
  input  logic rnw,
  input  logic [4:0] addr,
  input  logic [7:0] wdata,
  input  logic sdi,
  output logic cs_n,
  output logic sclk,
  output logic sdo,
  output logic sdo_en,
  output logic busy,
  output logic done,
  output logic [7:0] rdata
);
  typedef enum logic [2:0] {IDLE, LOW, HIGH, TAIL, GAP} state_t;
  state_t state;
  logic [3:0] timer, slot;
  logic [13:0] tx;
  logic [7:0] rx;
  logic reading;
  assign busy = state != IDLE;
  assign cs_n = state == IDLE || state == GAP;
  assign sclk = state == HIGH;
  assign sdo_en = (state == LOW || sclk) && (!reading || slot < 4'd6);
  assign sdo = sdo_en && tx[13];
  always_ff @(posedge clk) begin
    done <= 1'b0;
    if (rst) begin
      state <= IDLE;
      {timer, slot, tx, rx, reading, rdata} <= '0;
    end else if (!busy) begin
      if (start) begin
        state <= LOW;
        slot <= '0;
        tx <= {rnw, addr, wdata};
        reading <= rnw;
      end
    end else if (timer != HALF - 1) begin
      timer <= timer + 4'd1;
    end else begin
      timer <= '0;
      case (state)
        LOW: begin
          state <= HIGH;
          rx <= {rx[6:0], sdi};
        end
        HIGH: begin
          tx <= tx << 1;
          slot <= slot + 4'd1;
          if (slot == (reading ? 4'd14 : 4'd13)) state <= TAIL;
          else state <= LOW;
        end
        TAIL: state <= GAP;
        default: begin
          state <= IDLE;
          done <= 1'b1;
          if (reading) rdata <= rx;
        end
      endcase
    end
  end
endmodule
