module tb;
  reg clk = 0;
  reg rst_n = 0;
  reg [2:0] row_n = 0;
  wire [3:0] col_n;
  wire [3:0] key;
  wire down;
  wire press;
  wire release_evt;
  wire jam;
  integer seed = 308854, bad = 0;

  keypad_scan dut (
    .clk(clk), .rst_n(rst_n), .row_n(row_n), .col_n(col_n),
    .key(key), .down(down), .press(press), .release_evt(release_evt),
    .jam(jam));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer t, found, only, last_only, accepted, absent;
  reg held, made, broke, many, present;
  reg [11:0] fingers = 0;
  task model_reset;
    t = 0; found = 0; last_only = -1; accepted = 0; absent = 0;
    {held, made, broke, many, present} = 0;
  endtask
  task model_clock;
    made = 0; broke = 0;
    if (t % 2 == 1) for (int r = 0; r < 3; r++) if (!row_n[r]) begin
      found++; only = 4 * r + t / 2;
      if (only == accepted) present = 1;
    end
    t = (t + 1) % 8;
    if (t == 0) begin
      many = found > 1;
      if (found != 1) only = -1;
      absent = (present || !held) ? 0 : absent + 1;
      broke = absent == 2;
      made = !held && only >= 0 && only == last_only;
      if (made) accepted = only;
      held = (held || made) && !broke;
      last_only = only; found = 0; present = 0;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [3:0] want_col_n;
  reg [3:0] want_key;
  reg want_down;
  reg want_press;
  reg want_release_evt;
  reg want_jam;
  task check;
    want_col_n = 15 - 2 ** (t / 2);
    compare("col_n", col_n, want_col_n);
    want_key = accepted;
    compare("key", key, want_key);
    want_down = held;
    compare("down", down, want_down);
    want_press = made;
    compare("press", press, want_press);
    want_release_evt = broke;
    compare("release_evt", release_evt, want_release_evt);
    want_jam = many;
    compare("jam", jam, want_jam);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_n) model_reset;
      #3 if (started) check;
      #1 clk = 1;
      if (!rst_n) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_n = 1;
    for (int n = 0; n < 3000; n++) begin
      rst_n = pick(900) != 0;
      if (t == 0 && chance(45))
        case (pick(5))
          0: fingers = 0;
          1: fingers = fingers ^ (1 << pick(12));
          2: fingers = (1 << accepted) | (chance(50) << pick(12));
          default: fingers = 1 << pick(12);
        endcase
      row_n = t % 2 ? ~{fingers[8 + t / 2], fingers[4 + t / 2], fingers[t / 2]} : $random(seed);
      tick(1);
    end
    $display("All checks passed");
    $finish;
  end
endmodule
