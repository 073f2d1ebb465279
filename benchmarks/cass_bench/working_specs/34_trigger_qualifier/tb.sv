module tb;
  reg clk = 0;
  reg rst = 1;
  reg sig = 0;
  reg arm = 0;
  reg [1:0] kind = 0;
  wire fire;
  integer seed = 269259, bad = 0;

  trig_qualify dut (
    .clk(clk), .rst(rst), .sig(sig), .arm(arm),
    .kind(kind), .fire(fire));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [2:0] window;
  reg hit;
  task model_reset;
    window = 7; hit = 0;
  endtask
  task model_clock;
    window = {window, sig};
    case (window)
      3: hit = kind == 0;
      4: hit = kind == 1;
      2, 5: hit = kind == 2;
      0, 7: hit = kind == 3;
      default: hit = 0;
    endcase
    if (!arm) hit = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 5) $error("t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg want_fire;
  task check;
    want_fire = hit;
    compare("fire", fire, want_fire);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (rst) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst = 0;
    for (int n = 0; n < 1200; n++) begin
      rst = pick(25) == 0;
      sig = chance(50); arm = chance(80); kind = $random(seed);
      tick(1);
    end
    if (bad == 0) $display("PASS");
    $finish;
  end
endmodule
