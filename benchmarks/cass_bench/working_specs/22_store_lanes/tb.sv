module tb;
  reg [1:0] offset = 0;
  reg [1:0] size = 0;
  reg [31:0] value = 0;
  wire [3:0] lanes;
  wire [31:0] bus;
  wire trap;
  integer seed = 174231, bad = 0;

  store_lanes dut (
    .offset(offset), .size(size), .value(value), .lanes(lanes),
    .bus(bus), .trap(trap));

  // Expected behaviour
  integer count;
  reg [3:0] en;
  reg [31:0] word;

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 3) $display("MISMATCH time=%0t signal=%0s expected=%0h actual=%0h", $time, name, want, got);
    end
  endtask

  reg [3:0] want_lanes;
  reg [31:0] want_bus;
  reg want_trap;
  task check;
    count = 2 ** size; en = 0; word = 0;
    if (offset + count <= 4)
      for (int i = 0; i < count; i++) begin
        en[3 - offset - i] = 1;
        word[8 * (3 - offset - i) +: 8] = value[8 * (count - 1 - i) +: 8];
      end
    want_lanes = en;
    compare("lanes", lanes, want_lanes);
    want_bus = word;
    compare("bus", bus, want_bus);
    want_trap = en == 0;
    compare("trap", trap, want_trap);
  endtask

  task settle;
    #5 check;
    #5;
  endtask

  initial begin
    for (int n = 0; n < 800; n++) begin
      {offset, size} = n; value = $random(seed);
      settle;
    end
    $display("Done: %0d mismatches", bad);
    $finish;
  end
endmodule
