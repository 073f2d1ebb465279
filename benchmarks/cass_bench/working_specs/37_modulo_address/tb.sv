module tb;
  reg [11:0] ptr = 0;
  reg [11:0] base = 0;
  reg [7:0] len = 0;
  reg signed [7:0] step = 0;
  wire [11:0] next_ptr;
  wire wrapped;
  integer seed = 293016, bad = 0;

  circ_addr dut (
    .ptr(ptr), .base(base), .len(len), .step(step),
    .next_ptr(next_ptr), .wrapped(wrapped));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer size, index, stride;

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [11:0] want_next_ptr;
  reg want_wrapped;
  task check;
    size = len; index = ptr - base; index += step;
    want_next_ptr = size == 0 ? base + index : base + (index + size) % size;
    compare("next_ptr", next_ptr, want_next_ptr);
    want_wrapped = size != 0 && (index < 0 || index >= size);
    compare("wrapped", wrapped, want_wrapped);
  endtask

  task settle;
    #5 check;
    #5;
  endtask

  initial begin
    for (int n = 0; n < 2500; n++) begin
      len = chance(10) ? 0 : pick(chance(50) ? 6 : 256);
      base = chance(20) ? 0 : chance(25) ? 4096 - len : pick(3840);
      if (len == 0) begin ptr = $random(seed); step = $random(seed); end
      else begin
        ptr = base + pick(len); stride = pick(2 * len + 1) - len;
        step = stride > 127 ? 127 : stride < -128 ? -128 : stride;
      end
      settle;
    end
    $display("All checks passed");
    $finish;
  end
endmodule
