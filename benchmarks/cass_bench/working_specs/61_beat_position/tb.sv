`timescale 1ns/1ps
module axis_beat_pos_tb;
  reg aclk = 0, aresetn = 1;
  reg tvalid = 0, tready = 0, tlast = 0;
  wire [2:0] beat_no;
  wire sop;
  axis_beat_pos dut (.aclk(aclk), .aresetn(aresetn), .tvalid(tvalid), .tready(tready), .tlast(tlast),
    .beat_no(beat_no), .sop(sop));

  integer seed = 90855, errors = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int moved;
  task model_reset;
    moved = 0;
  endtask
  task model_step;
    if (tvalid & tready) moved = tlast ? 0 : moved + 1;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 3) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    compare("beat_no", beat_no, moved < 8 ? moved : 7);
    if (aresetn) begin
      compare("sop", sop, tvalid && moved == 0);
    end
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 aclk = 1;
    if (!aresetn) model_reset; else model_step;
    #2 check_outputs;
    #3 aclk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2);
    tvalid = v0; tready = v1; tlast = v2;
    cycle;
  endtask

  initial begin
    #1 aresetn = 0;
    repeat (2) begin #4 aclk = 1; #5 aclk = 0; #1; end
    model_reset;
    aresetn = 1;
    cycle;
    drive(1, 0, 0); repeat (10) drive(1, 1, 0); drive(0, 1, 1); drive(1, 0, 1);
    repeat (2) drive(1, 1, 1);
    for (int n = 0; n < 900; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      aresetn = n % 83 != 82;
      if (tready || !tvalid) begin tvalid = pct(75); tlast = pct(pa / 3); end
      tready = pct(70);
      cycle;
    end
    if (errors == 0) $display("Test passed");
    $finish;
  end
endmodule
