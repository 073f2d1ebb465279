module tb;
  reg clock = 0;
  reg reset = 1;
  reg [7:0] f_pc = 0;
  reg f_backward = 0;
  wire f_taken;
  wire [2:0] f_slot;
  reg r_valid = 0;
  reg [2:0] r_slot = 0;
  reg r_backward = 0;
  reg r_taken = 0;
  wire [7:0] miss_count;
  integer seed = 110879, bad = 0;

  agree_predictor dut (
    .clock(clock), .reset(reset), .f_pc(f_pc), .f_backward(f_backward),
    .f_taken(f_taken), .f_slot(f_slot), .r_valid(r_valid), .r_slot(r_slot),
    .r_backward(r_backward), .r_taken(r_taken), .miss_count(miss_count));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer score [0:7];
  integer misses, s;
  task model_reset;
    misses = 0;
    for (int i = 0; i < 8; i++) score[i] = 2;
  endtask
  task model_clock;
    if (r_valid) begin
      s = score[r_slot];
      if ((r_backward ^ (s < 2)) != r_taken) misses++;
      s += (r_taken ^ r_backward) ? -1 : 1;
      if (s >= 0 && s <= 3) score[r_slot] = s;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg want_f_taken;
  reg [2:0] want_f_slot;
  reg [7:0] want_miss_count;
  task check;
    want_f_slot = (f_pc / 4) ^ (f_pc / 32);
    compare("f_slot", f_slot, want_f_slot);
    want_f_taken = f_backward ^ (score[want_f_slot] < 2);
    compare("f_taken", f_taken, want_f_taken);
    want_miss_count = misses > 255 ? 255 : misses;
    compare("miss_count", miss_count, want_miss_count);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 clock = 1;
      if (reset) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clock = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    reset = 0;
    r_valid = 1;
    repeat (270) begin tick(1); r_backward = !r_backward; r_taken = 1; end
    for (int n = 0; n < 2500; n++) begin
      reset = pick(400) == 0;
      f_pc = $random(seed); f_backward = chance(50); r_valid = chance(75); r_slot = $random(seed); r_backward = chance(50); r_taken = chance(50);
      tick(1);
    end
    $display("Simulation finished, errors: %0d", bad);
    $finish;
  end
endmodule
