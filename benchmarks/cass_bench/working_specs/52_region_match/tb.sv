`timescale 1ns/1ps
module region_match_bench #(parameter AW = 16);
  reg finished = 0;
  reg [AW-1:0] addr_i = 0, base_i = 0;
  reg write_i = 0;
  reg [3:0] log_size_i = 0;
  reg [1:0] perm_i = 0;
  wire sel_o, deny_o;
  wire [AW-1:0] offset_o;
  region_match #(.AW(AW)) uut (.addr_i(addr_i), .write_i(write_i), .base_i(base_i), .log_size_i(log_size_i),
    .perm_i(perm_i), .sel_o(sel_o), .deny_o(deny_o), .offset_o(offset_o));

  integer seed = 18386, errors = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction

  // Expected behaviour
  int bytes, first;
  bit within_block, allowed;

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 3) $display("FAIL t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask
  task settle;
    #5;
    bytes = 2 ** log_size_i; first = base_i - base_i % bytes;
    within_block = bytes > 1 && addr_i >= first && addr_i < first + bytes;
    allowed = write_i ? perm_i >= 2 : perm_i % 2;
    compare("sel_o", sel_o, within_block && allowed);
    compare("deny_o", deny_o, within_block && !allowed);
    compare("offset_o", offset_o, within_block && allowed ? addr_i - first : 0);
    #5;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    addr_i = v0; write_i = v1; base_i = v2; log_size_i = v3; perm_i = v4;
    settle;
  endtask

  initial begin
    drive(64, 0, 64, 0, 3); drive(63, 0, 70, 4, 3); drive(64, 0, 70, 4, 1); drive(79, 1, 70, 4, 2);
    drive(80, 1, 70, 4, 3);
    for (int n = 0; n < 1200; n++) begin
      {write_i, perm_i, log_size_i, base_i} = $random(seed);
      addr_i = base_i ^ rnd(2 << log_size_i);
      settle;
    end
    finished = 1;
  end
endmodule

module tb_region_match;
  region_match_bench #(.AW(16)) run0 ();
  region_match_bench #(.AW(10)) run1 ();
  integer errors;
  initial begin
    wait (run0.finished && run1.finished);
    errors = run0.errors + run1.errors;
    if (errors == 0) $display("PASS"); else $display("FAIL: %0d checks", errors);
    $finish;
  end
endmodule
