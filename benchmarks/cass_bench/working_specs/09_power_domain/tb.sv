module tb;
  reg aclk = 0;
  reg aresetn = 0;
  reg sleep_req = 0;
  reg wake = 0;
  reg idle = 0;
  reg pgood = 0;
  reg [3:0] settle = 0;
  wire pwr_en;
  wire clk_en;
  wire iso;
  wire dom_rstn;
  wire save;
  wire restore;
  wire fault;
  integer seed = 71284, bad = 0;

  pd_sequencer dut (
    .aclk(aclk), .aresetn(aresetn), .sleep_req(sleep_req), .wake(wake),
    .idle(idle), .pgood(pgood), .settle(settle), .pwr_en(pwr_en),
    .clk_en(clk_en), .iso(iso), .dom_rstn(dom_rstn), .save(save),
    .restore(restore), .fault(fault));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  reg [63:0] st, was;
  reg [3:0] pins;
  reg kept, down;
  integer spent, flaky = 10;
  task model_reset;
    st = "off"; spent = 0; kept = 0;
  endtask
  task model_clock;
    was = st; spent++; down = sleep_req && !wake;
    if ((st == "on" || st == "drain") && !pgood) st = "fault";
    else case (st)
      "off": if (!down && !pgood) st = "ramp";
      "ramp": if (pgood) st = "settle"; else if (spent == 12) st = "fault";
      "settle": if (!pgood) st = "ramp"; else if (spent > settle) st = kept ? "restore" : "on";
      "restore": st = "on";
      "on": if (down) st = "drain";
      "drain": if (!down) st = "on"; else if (idle) st = "save";
      "save": begin st = "isolate"; kept = 1; end
      "isolate": st = "off";
      "fault": begin kept = 0; if (down) st = "off"; end
    endcase
    if (st != was) spent = 0;
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      if (bad <= 4) $display("[%0t] ERROR %0s exp=%0h act=%0h", $time, name, want, got);
    end
  endtask

  reg want_pwr_en;
  reg want_clk_en;
  reg want_iso;
  reg want_dom_rstn;
  reg want_save;
  reg want_restore;
  reg want_fault;
  task check;
    case (st)
      "off", "fault": pins = 4'b0010;
      "ramp": pins = 4'b1010;
      "settle": pins = 4'b1110;
      "on", "drain": pins = 4'b1101;
      "save": pins = 4'b1001;
      default: pins = 4'b1011;
    endcase
    want_pwr_en = pins[3];
    compare("pwr_en", pwr_en, want_pwr_en);
    want_clk_en = pins[2];
    compare("clk_en", clk_en, want_clk_en);
    want_iso = pins[1];
    compare("iso", iso, want_iso);
    want_dom_rstn = pins[0];
    compare("dom_rstn", dom_rstn, want_dom_rstn);
    want_save = st == "save";
    compare("save", save, want_save);
    want_restore = st == "restore";
    compare("restore", restore, want_restore);
    want_fault = st == "fault";
    compare("fault", fault, want_fault);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      #3 if (started) check;
      #1 aclk = 1;
      if (!aresetn) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 aclk = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    aresetn = 1;
    settle = 15; tick(15); sleep_req = 1; tick(2); wake = 1; tick(12); pgood = 1; tick(20);
    for (int n = 0; n < 3000; n++) begin
      aresetn = pick(300) != 0;
      if (chance(20)) sleep_req = !sleep_req; wake = chance(20); idle = chance(40);
      if (st == "off") begin settle = chance(80) ? pick(4) : pick(16); flaky = chance(30) ? 8 : 50; end
      pgood = (st == "off" || st == "ramp") ? chance(flaky) : chance(95);
      tick(1);
    end
    $display("Simulation finished, errors: %0d", bad);
    $finish;
  end
endmodule
