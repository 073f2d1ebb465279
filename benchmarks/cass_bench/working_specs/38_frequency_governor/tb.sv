module tb;
  reg clk = 0;
  reg rst_l = 0;
  reg poll = 0;
  reg [6:0] load = 0;
  reg hot = 0;
  reg change_ack = 0;
  wire [2:0] level;
  wire change_req;
  integer seed = 300935, bad = 0;

  perf_governor dut (
    .clk(clk), .rst_l(rst_l), .poll(poll), .load(load),
    .hot(hot), .change_ack(change_ack), .level(level), .change_req(change_req));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer now, next, calm;
  reg asking;
  task model_reset;
    now = 2; calm = 0; asking = 0;
  endtask
  task model_clock;
    if (poll && !asking) begin
      calm = (hot || load > 29) ? 0 : calm + 1;
      next = now + (hot ? -2 : load > 94 ? 7 : load > 69 ? 1 : (calm > 0 && calm % 3 == 0) ? -1 : 0);
      next = next < 0 ? 0 : next > 7 ? 7 : next;
      asking = next != now; now = next;
    end else if (change_ack) asking = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [2:0] want_level;
  reg want_change_req;
  task check;
    want_level = now;
    compare("level", level, want_level);
    want_change_req = asking;
    compare("change_req", change_req, want_change_req);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clk = 1;
      if (!rst_l) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_l = 1;
    for (int n = 0; n < 2500; n++) begin
      rst_l = pick(200) != 0;
      poll = chance(70); hot = chance(8); change_ack = chance(55);
      case (pick(12))
        0: load = 93 + pick(4);
        1, 2: load = 68 + pick(4);
        3, 4: load = 28 + pick(4);
        5: load = $random(seed);
        default: load = pick(30);
      endcase
      tick(1);
    end
    $display("All checks passed");
    $finish;
  end
endmodule
