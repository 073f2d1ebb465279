module apb_mailbox (
  input  logic PCLK,
  input  logic PRESETn,
  input  logic PSEL,
  input  logic PENABLE,
  input  logic PWRITE,
  input  logic [4:0] PADDR,
  input  logic [15:0] PWDATA,
  output logic [15:0] PRDATA,
  output logic PREADY,
  output logic PSLVERR,
  output logic tx_valid,
  output logic [15:0] tx_data,
  input  logic tx_ready,
  input  logic rx_valid,
  input  logic [15:0] rx_data,
  output logic rx_ready
);
  logic tx_en, rx_en, tx_full, rx_full, ovf, udf, refuse;
  logic [15:0] rx_word, value;
  logic [3:0] sent;
  wire access = PSEL && PENABLE;
  wire wr = access && PWRITE;
  wire rd = access && !PWRITE;
  wire taken = tx_valid && tx_ready;
  assign PREADY = 1'b1;
  assign PSLVERR = access && refuse;
  assign PRDATA = rd && !refuse ? value : '0;
  assign tx_valid = tx_full && tx_en;
  assign rx_ready = !rx_full && rx_en;
  always @* begin
    value = '0;
    refuse = 1'b0;
    case (PADDR)
      5'h00: value = {14'd0, rx_en, tx_en};
      5'h04: value = {12'd0, udf, ovf, rx_full, tx_full};
      5'h08: refuse = !PWRITE || tx_full;
      5'h0C: {refuse, value} = {PWRITE || !rx_full, rx_word};
      5'h10: {refuse, value} = {PWRITE, 12'd0, sent};
      default: refuse = 1'b1;
    endcase
  end
  always_ff @(posedge PCLK or negedge PRESETn) begin
    if (!PRESETn) begin
      {tx_en, rx_en, tx_full, rx_full, ovf, udf} <= '0;
      {tx_data, rx_word, sent} <= '0;
    end else begin
      if (wr && PADDR == 5'h00) {rx_en, tx_en} <= PWDATA[1:0];
      if (wr && PADDR == 5'h04) {udf, ovf} <= {udf, ovf} & ~PWDATA[3:2];
      if (taken) tx_full <= 1'b0;
      if (wr && PADDR == 5'h08) begin
        if (tx_full) ovf <= 1'b1;
        else {tx_full, tx_data} <= {1'b1, PWDATA};
      end
      if (rd && PADDR == 5'h0C) begin
        if (rx_full) rx_full <= 1'b0;
        else udf <= 1'b1;
      end
      if (rx_valid && rx_ready) begin
        rx_full <= 1'b1;
        rx_word <= rx_data;
      end
      if (rd && PADDR == 5'h10) sent <= {3'd0, taken};
      else if (taken && sent != 4'd15) sent <= sent + 4'd1;
    end
  end
endmodule
