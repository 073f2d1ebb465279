`timescale 1ns/1ps
module tb_frame_store;
  localparam AW = 3;
  reg clk_i = 0, rst_ni = 1;
  reg wr_valid_i = 0, wr_last_i = 0, wr_bad_i = 0, rd_ready_i = 0;
  reg [7:0] wr_data_i = 0;
  wire rd_valid_o, rd_last_o, drop_bad_o, drop_full_o;
  wire [7:0] rd_data_o;
  wire [AW+1-1:0] frames_o;
  frame_store #(.AW(AW)) uut (.clk_i(clk_i), .rst_ni(rst_ni), .wr_valid_i(wr_valid_i), .wr_data_i(wr_data_i),
    .wr_last_i(wr_last_i), .wr_bad_i(wr_bad_i), .rd_valid_o(rd_valid_o), .rd_data_o(rd_data_o),
    .rd_last_o(rd_last_o), .rd_ready_i(rd_ready_i), .frames_o(frames_o), .drop_bad_o(drop_bad_o),
    .drop_full_o(drop_full_o));

  integer seed = 2831, bad = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int ready_q [$], partial [$];
  int fate, pulse, whole, item;  // fate and pulse: 1 damaged, 2 no room
  task model_reset;
    ready_q.delete(); partial.delete(); fate = 0; pulse = 0; whole = 0;
  endtask
  task model_step;
    pulse = 0;
    if (wr_valid_i && fate == 0) fate = wr_bad_i ? 1 : ready_q.size() + partial.size() == 2 ** AW ? 2 : 0;
    if (rd_ready_i && ready_q.size() > 0) begin item = ready_q.pop_front(); whole -= item / 256; end
    if (fate != 0) partial.delete();
    else if (wr_valid_i) partial.push_back(wr_data_i + 256 * wr_last_i);
    if (wr_valid_i && wr_last_i) begin
      if (fate == 0) whole++;
      while (partial.size() > 0) begin item = partial.pop_front(); ready_q.push_back(item); end
      pulse = fate; fate = 0;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 3) $display("time %0t: %0s expected %0h but saw %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    item = 0;
    if (ready_q.size() > 0) item = ready_q[0];
    compare("rd_valid_o", rd_valid_o, ready_q.size() > 0);
    compare("rd_data_o", rd_data_o, item % 256);
    compare("rd_last_o", rd_last_o, item / 256);
    compare("frames_o", frames_o, whole);
    compare("drop_bad_o", drop_bad_o, pulse == 1);
    compare("drop_full_o", drop_full_o, pulse == 2);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    if (!rst_ni) model_reset;
    check_outputs;
    #3 clk_i = 1;
    if (!rst_ni) model_reset; else model_step;
    #2 check_outputs;
    #3 clk_i = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4);
    wr_valid_i = v0; wr_data_i = v1; wr_last_i = v2; wr_bad_i = v3; rd_ready_i = v4;
    cycle;
  endtask

  initial begin
    #1 rst_ni = 0;
    repeat (2) begin #4 clk_i = 1; #5 clk_i = 0; #1; end
    model_reset;
    rst_ni = 1;
    cycle;
    repeat (7) drive(1, 5, 0, 0, 0); drive(1, 6, 1, 0, 0); drive(1, 7, 1, 0, 1);
    repeat (9) drive(0, 0, 0, 0, 1); repeat (9) drive(1, 9, 1, 0, 0); drive(1, 3, 1, 1, 0);
    repeat (9) drive(0, 0, 0, 0, 1);
    for (int n = 0; n < 2500; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst_ni = n % 197 != 196;
      wr_valid_i = pct(pa + 20); wr_data_i = $random(seed); wr_last_i = pct(27); wr_bad_i = pct(6); rd_ready_i = pct(pb);
      cycle;
    end
    $display("Done, %0d errors", bad);
    $finish;
  end
endmodule
