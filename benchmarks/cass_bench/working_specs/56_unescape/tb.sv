`timescale 1ns/1ps
module tb;
  reg clk = 0, rst_n = 1;
  reg rx_stb = 0;
  reg [7:0] rx_byte = 0;
  wire out_stb, out_first, msg_end, msg_err;
  wire [7:0] out_byte;
  msg_unstuff u_dut (.clk(clk), .rst_n(rst_n), .rx_stb(rx_stb), .rx_byte(rx_byte), .out_stb(out_stb),
    .out_byte(out_byte), .out_first(out_first), .msg_end(msg_end), .msg_err(msg_err));

  integer seed = 12388, bad = 0;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int length, emit;  // length is -1 while ignoring
  bit after_esc, m_end, m_err;
  task model_reset;
    length = -1; emit = -1; after_esc = 0; m_end = 0; m_err = 0;
  endtask
  task model_step;
    emit = -1; m_end = 0; m_err = 0;
    if (rx_stb) begin
      if (after_esc) begin
        after_esc = 0;
        case (rx_byte) 'h5A: emit = 'hA5; 'hA3: emit = 'h5C; default: begin m_err = 1; length = -1; end endcase
      end else if (length >= 0)
        case (rx_byte) 'h5C: after_esc = 1; 'hA5: m_end = length > 0; default: emit = rx_byte; endcase
      if (emit >= 0) length++;
      if (rx_byte == 'hA5) length = 0;
    end
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad++;
      if (bad <= 4) $error("%0s: expected 0x%0h, actual 0x%0h (time %0t)", name, want, got, $time);
    end
  endtask
  task check_outputs;
    compare("out_stb", out_stb, emit >= 0);
    if (emit >= 0) compare("out_byte", out_byte, emit);
    compare("out_first", out_first, emit >= 0 && length == 1);
    compare("msg_end", msg_end, m_end);
    compare("msg_err", msg_err, m_err);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    check_outputs;
    #3 clk = 1;
    if (!rst_n) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1);
    rx_stb = v0; rx_byte = v1;
    step;
  endtask

  initial begin
    #1 rst_n = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst_n = 1;
    step;
    drive(1, 7); repeat (2) drive(1, 'hA5); drive(1, 'h5C); drive(0, 0); drive(1, 'h5A); drive(1, 'h5C);
    drive(1, 'hA5); drive(1, 9); repeat (2) drive(1, 'h5C); drive(1, 9); drive(1, 'hA5);
    for (int n = 0; n < 2500; n++) begin
      rst_n = n % 97 != 96;
      rx_stb = pct(80);
      case (rnd(after_esc ? 5 : 8))
        0: rx_byte = 'hA5;
        1: rx_byte = 'h5A;
        2: rx_byte = 'hA3;
        3: rx_byte = 'h5C;
        default: rx_byte = $random(seed);
      endcase
      step;
    end
    if (bad == 0) $display("Test passed");
    $finish;
  end
endmodule
