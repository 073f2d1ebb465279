`timescale 1ns/1ps
module ring_space_bench #(parameter SLOTS = 12);
  reg finished = 0;
  reg [4:0] head = 0, tail = 0;
  wire [4:0] used, room, run;
  ring_space #(.SLOTS(SLOTS)) uut (.*);

  integer seed = 14015, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction

  // Expected behaviour
  int waiting, straight;

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 3) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task settle;
    #5;
    waiting = 0; straight = 0;
    while ((tail + waiting) % SLOTS != head) begin
      if (tail + waiting < SLOTS) straight++;
      waiting++;
    end
    compare("used", used, waiting);
    compare("room", room, (tail + SLOTS - head - 1) % SLOTS);
    compare("run", run, straight);
    #5;
  endtask
  task drive(input [31:0] v0, v1);
    head = v0; tail = v1;
    settle;
  endtask

  initial begin
    drive(0, 0); drive(SLOTS-1, 0); drive(0, SLOTS-1); drive(0, 1); drive(SLOTS-1, SLOTS-1);
    for (int n = 0; n < 400; n++) begin
      head = rnd(SLOTS); tail = rnd(SLOTS);
      settle;
    end
    finished = 1;
  end
endmodule

module tb;
  ring_space_bench #(.SLOTS(12)) run0 ();
  ring_space_bench #(.SLOTS(31)) run1 ();
  integer bad;
  initial begin
    wait (run0.finished && run1.finished);
    bad = run0.bad + run1.bad;
    if (bad == 0) $display("Test passed");
    $finish;
  end
endmodule
