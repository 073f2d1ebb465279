`timescale 1ns/1ps
module tb;
  localparam N = 4;
  reg src_valid = 0;
  reg [N-1:0] dst_sel = 0, dst_ready = 0;
  wire src_ready, dropped;
  wire [N-1:0] dst_valid;
  mcast_fork #(.N(N)) dut (.src_valid(src_valid), .src_ready(src_ready), .dst_sel(dst_sel),
    .dst_valid(dst_valid), .dst_ready(dst_ready), .dropped(dropped));

  integer seed = 91546;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction

  // Expected behaviour
  int wanted, willing;

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) $fatal(1, "%0s is 0x%0h at time %0t, should be 0x%0h", name, got, $time, want);
  endtask
  task settle;
    #5;
    wanted = 0; willing = 0;
    for (int k = 0; k < N; k++) if (dst_sel[k]) begin wanted++; willing += dst_ready[k]; end
    compare("src_ready", src_ready, wanted == willing);
    compare("dst_valid", dst_valid, dst_sel * (src_valid && wanted == willing));
    compare("dropped", dropped, src_valid && wanted == 0);
    #5;
  endtask

  initial begin
    repeat (50) begin {src_valid, dst_sel, dst_ready} = $random(seed); settle; end
    for (int n = 0; n < 512; n++) begin
      {src_valid, dst_sel, dst_ready} = n;
      settle;
    end
    $display("All checks passed.");
    $finish;
  end
endmodule
