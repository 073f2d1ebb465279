module tb;
  reg [1:0] line_st = 0, snp_op = 0;
  wire [1:0] next_st;
  wire supply, wr_back;
  snoop_resp u_dut (.*);

  integer seed = 32230, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction

  // Expected behaviour
  reg [3:0] row;

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 5) $display("time %0t: %0s expected %0h but saw %0h", $time, name, want, got);
    end
  endtask
  task settle;
    #5;
    case ({line_st, snp_op})
      4'b01_00, 4'b01_01: row = 4'b01_0_0;
      4'b11_00: row = 4'b11_1_0;
      4'b11_01: row = 4'b01_1_0;
      4'b10_00: row = 4'b10_1_0;
      4'b10_01: row = 4'b01_1_1;
      4'b11_10, 4'b10_10: row = 4'b00_1_0;
      default: row = 0;
    endcase
    compare("next_st", next_st, row[3:2]);
    compare("supply", supply, row[1]);
    compare("wr_back", wr_back, row[0]);
    #5;
  endtask

  initial begin
    for (int k = 0; k < 16; k++) begin {line_st, snp_op} = k; settle; end
    for (int n = 0; n < 48; n++) begin
      {line_st, snp_op} = rnd(16);
      settle;
    end
    $display("Done, %0d errors", bad);
    $finish;
  end
endmodule
