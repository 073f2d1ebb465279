module tb;
  reg signed [15:0] acc = 0;
  wire signed [7:0] q;
  wire clipped;
  integer seed = 55446, bad = 0;

  requantize dut (
    .acc(acc), .q(q), .clipped(clipped));

  // Expected behaviour
  integer mag, r;

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_q;
  reg want_clipped;
  task check;
    mag = acc;
    if (mag < 0) mag = -mag;
    r = (mag + 8) / 16;
    if (mag % 16 == 8 && r % 2 == 1) r--;
    want_clipped = r > 127;
    compare("clipped", clipped, want_clipped);
    if (r > 127) r = 127;
    want_q = acc < 0 ? -r : r;
    compare("q", $unsigned(q), want_q);
  endtask

  task settle;
    #5 check;
    #5;
  endtask

  initial begin
    for (int v = -2100; v <= 2100; v++) begin acc = v; settle; end
    acc = 32767; settle; acc = -32768; settle;
    for (int n = 0; n < 1500; n++) begin
      acc = $random(seed);
      settle;
    end
    $display("Simulation finished, errors: %0d", bad);
    $finish;
  end
endmodule
