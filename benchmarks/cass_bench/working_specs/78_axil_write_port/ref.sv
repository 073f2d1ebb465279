module axil_cfg_wr (
  input  logic aclk,
  input  logic aresetn,
  input  logic awvalid,
  input  logic [3:0] awaddr,
  output logic awready,
  input  logic wvalid,
  input  logic [15:0] wdata,
  input  logic [1:0] wstrb,
  output logic wready,
  output logic bvalid,
  output logic [1:0] bresp,
  input  logic bready,
  output logic [15:0] staged,
  output logic [15:0] active,
  output logic locked,
  output logic applied
);
  logic [2:0] index;
  logic [15:0] data;
  logic [1:0] strb, resp;
  wire [15:0] mask = {{8{strb[1]}}, {8{strb[0]}}};
  wire [15:0] bits = data & mask;
  wire execute = !awready && !wready && (!bvalid || bready);
  always @* begin
    if (index > 3'd4) resp = 2'd3;
    else if (index == 3'd4) resp = strb == 2'b11 ? 2'd0 : 2'd2;
    else resp = locked ? 2'd2 : 2'd0;
  end
  always_ff @(posedge aclk or negedge aresetn) begin
    if (!aresetn) begin
      awready <= 1'b1;
      wready <= 1'b1;
      {index, data, strb} <= '0;
      {bvalid, bresp, locked, applied} <= '0;
      staged <= 16'h0100;
      active <= 16'h0100;
    end else begin
      applied <= 1'b0;
      if (bready) bvalid <= 1'b0;
      if (awvalid && awready) begin
        awready <= 1'b0;
        index <= awaddr[3:1];
      end
      if (wvalid && wready) begin
        wready <= 1'b0;
        data <= wdata;
        strb <= wstrb;
      end
      if (execute) begin
        awready <= 1'b1;
        wready <= 1'b1;
        bvalid <= 1'b1;
        bresp <= resp;
        if (resp == 2'd0)
          case (index)
            3'd0: staged <= (staged & ~mask) | bits;
            3'd1: staged <= staged | bits;
            3'd2: staged <= staged & ~bits;
            3'd3: {active, applied} <= {staged, 1'b1};
            default: locked <= data != 16'hC0DE;
          endcase
      end
    end
  end
endmodule
