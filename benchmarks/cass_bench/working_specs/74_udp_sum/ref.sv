module csum16_bytes (
  input  logic clk,
  input  logic arst_n,
  input  logic d_valid,
  input  logic [7:0] d,
  input  logic d_last,
  input  logic d_skip,
  input  logic [15:0] preload,
  output logic csum_valid,
  output logic [15:0] csum
);
  logic [15:0] acc;
  logic mid_packet, low_byte;
  wire [7:0] value = d_skip ? 8'd0 : d;
  wire [15:0] term = low_byte ? {8'd0, value} : {value, 8'd0};
  wire [16:0] raw = (mid_packet ? acc : preload) + term;
  wire [15:0] total = raw[15:0] + raw[16];
  always_ff @(posedge clk or negedge arst_n) begin
    if (!arst_n) begin
      {acc, mid_packet, low_byte, csum_valid, csum} <= '0;
    end else begin
      csum_valid <= d_valid && d_last;
      if (d_valid) begin
        acc <= total;
        mid_packet <= !d_last;
        low_byte <= !d_last && !low_byte;
        if (d_last) csum <= total == 16'hFFFF ? total : ~total;
      end
    end
  end
endmodule
