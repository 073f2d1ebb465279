module tb;
  reg req = 0;
  reg [1:0] size = 0, offs = 0;
  wire [3:0] be_n;
  wire fault;
  lane_enables dut (.req(req), .size(size), .offs(offs), .be_n(be_n), .fault(fault));

  integer seed = 29956, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction

  // Expected behaviour
  localparam [63:0] TABLE = 64'hFFF0_FF81_FC93_EDB7;  // one digit per {size, offs}
  reg [3:0] row;

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 5) $display("[%0t] ERROR: %0s = 'h%0h, expected 'h%0h", $time, name, got, want);
    end
  endtask
  task settle;
    #5;
    row = TABLE >> 4 * {size, offs};
    compare("be_n", be_n, req ? row : 15);
    compare("fault", fault, req && row == 15);
    #5;
  endtask

  initial begin
    for (int k = 0; k < 32; k++) begin {req, size, offs} = k; settle; end
    for (int n = 0; n < 60; n++) begin
      {req, size, offs} = rnd(32);
      settle;
    end
    if (bad == 0) $display("TEST PASSED"); else $display("TEST FAILED");
    $finish;
  end
endmodule
