module tb;
  localparam DW = 12;
  reg clk = 0, rst = 0;
  reg iss_valid = 0, rsp_valid = 0, rsp_err = 0, out_ready = 0, abort = 0;
  reg [2:0] iss_user = 0;
  reg [1:0] rsp_id = 0;
  reg [DW-1:0] rsp_data = 0;
  wire iss_ready, out_valid, out_err, stray;
  wire [1:0] iss_id;
  wire [DW-1:0] out_data;
  wire [2:0] out_user;
  read_reorder #(.DW(DW)) dut (.clk(clk), .rst(rst), .iss_valid(iss_valid), .iss_user(iss_user),
    .iss_ready(iss_ready), .iss_id(iss_id), .rsp_valid(rsp_valid), .rsp_id(rsp_id), .rsp_data(rsp_data),
    .rsp_err(rsp_err), .out_valid(out_valid), .out_data(out_data), .out_user(out_user), .out_err(out_err),
    .out_ready(out_ready), .abort(abort), .stray(stray));

  integer seed = 49066, n_err = 0, pa, pb;
  function automatic int rnd(input int bound); return $unsigned($random(seed)) % bound; endfunction
  function automatic bit pct(input int chance); return rnd(100) < chance; endfunction

  // Expected behaviour
  int note [256], reply [256];  // by serial number; reply is -1 until it comes
  int issued, gone, cutoff;     // serial numbers below cutoff are cancelled
  bit m_stray, leaves, took, offered;
  task model_reset;
    issued = 0; gone = 0; cutoff = 0; m_stray = 0; took = 1;
  endtask
  task model_step;
    leaves = gone < issued && reply[gone] >= 0 && (out_ready || gone < cutoff);
    took = iss_valid && issued - gone < 4;
    m_stray = rsp_valid;
    for (int k = gone; k < issued; k++) if (rsp_valid && k % 4 == rsp_id && reply[k] < 0) begin
      reply[k] = rsp_err ? 2 ** (DW + 1) - 1 : rsp_data; m_stray = 0;
    end
    if (abort) cutoff = issued;
    if (took) begin note[issued] = iss_user; reply[issued] = -1; issued++; end
    gone += leaves;
  endtask

  task compare(input string name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      n_err++;
      if (n_err <= 4) $display("MISMATCH @%0t %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask
  task check_outputs;
    offered = gone < issued && gone >= cutoff && reply[gone] >= 0;
    compare("iss_ready", iss_ready, issued - gone < 4);
    compare("iss_id", iss_id, issued % 4);
    compare("out_valid", out_valid, offered);
    if (offered) compare("out_data", out_data, reply[gone] % 2 ** DW);
    if (offered) compare("out_err", out_err, reply[gone] >> DW);
    if (offered) compare("out_user", out_user, note[gone]);
    compare("stray", stray, m_stray);
  endtask

  // Inputs change while the clock is low; outputs are checked on both sides of the rising edge.
  task cycle;
    #1;
    check_outputs;
    #3 clk = 1;
    if (rst) model_reset; else model_step;
    #2 check_outputs;
    #3 clk = 0;
    #1;
  endtask
  task drive(input [31:0] v0, v1, v2, v3, v4, v5, v6, v7);
    iss_valid = v0; iss_user = v1; rsp_valid = v2; rsp_id = v3; rsp_data = v4; rsp_err = v5; out_ready = v6;
    abort = v7;
    cycle;
  endtask

  initial begin
    #1 rst = 1;
    repeat (2) begin #4 clk = 1; #5 clk = 0; #1; end
    model_reset;
    rst = 0;
    cycle;
    drive(1, 5, 1, 0, 9, 0, 0, 0); drive(1, 6, 0, 0, 0, 0, 0, 0); drive(0, 0, 1, 1, 7, 1, 0, 0);
    drive(0, 0, 1, 0, 8, 0, 0, 0); drive(1, 2, 0, 0, 0, 0, 1, 1);
    repeat (2) drive(0, 0, 0, 0, 0, 0, 0, 0);
    for (int n = 0; n < 2200; n++) begin
      if (n % 64 == 0) begin pa = 10 + rnd(91); pb = 10 + rnd(91); end
      rst = n % 197 == 196;
      if (took || !iss_valid) begin iss_valid = pct(pa); iss_user = $random(seed); end
      rsp_valid = pct(75); {rsp_id, rsp_data} = $random(seed); rsp_err = pct(20); out_ready = pct(pb); abort = pct(4);
      cycle;
    end
    $display("Mismatches: %0d", n_err);
    $finish;
  end
endmodule
