module toggle_to_stream_tb;
  reg clk = 0, nreset = 1;
  reg req_tgl = 0, ready = 0;
  wire valid, ack_tgl;
  toggle_to_stream uut (.*);

  integer seed = 35213, errors = 0, pa;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int history, served;
  task model_reset;
    history = 0; served = 0;
  endtask
  task model_step;
    if (ready && history / 2 != served % 2) served++;
    history = (2 * history + req_tgl) % 4;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      errors++;
      if (errors <= 5) $display("FAIL t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    compare("valid", valid, history / 2 != served % 2);
    compare("ack_tgl", ack_tgl, served % 2);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task step;
    #1;
    if (!nreset) model_reset;
    check_outputs;
    #3 clk = 1;
    if (!nreset) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1);
    req_tgl = v0; ready = v1;
    step;
  endtask

  initial begin
    #1 nreset = 0;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    nreset = 1;
    step;
    repeat (4) drive(1, 0); repeat (2) drive(1, 1); repeat (4) drive(0, 1);
    for (int n = 0; n < 700; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); end
      nreset = n % 47 != 46;
      if (req_tgl == served % 2 && pct(60)) req_tgl = !req_tgl;
      ready = pct(pa);
      step;
    end
    if (errors == 0) $display("PASS"); else $display("FAIL: %0d checks", errors);
    $finish;
  end
endmodule
