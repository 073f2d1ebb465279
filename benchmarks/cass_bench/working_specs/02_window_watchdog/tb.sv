module tb;
  reg clk_i = 0;
  reg rst_ni = 0;
  reg en_i = 0;
  reg kick_i = 0;
  reg [7:0] key_i = 0;
  reg [7:0] open_i = 0;
  reg [7:0] limit_i = 0;
  wire [7:0] count_o;
  wire [1:0] cause_o;
  wire bite_o;
  integer seed = 15851, bad = 0;

  window_wdt dut (
    .clk_i(clk_i), .rst_ni(rst_ni), .en_i(en_i), .kick_i(kick_i),
    .key_i(key_i), .open_i(open_i), .limit_i(limit_i), .count_o(count_o),
    .cause_o(cause_o), .bite_o(bite_o));

  function integer pick(input integer range);
    pick = $unsigned($random(seed)) % range;
  endfunction

  function chance(input integer percent);
    chance = $unsigned($random(seed)) % 100 < percent;
  endfunction

  // Expected behaviour
  integer age, why;
  task model_reset;
    age = 0; why = 0;
  endtask
  task model_clock;
    if (why == 0) begin
      if (en_i) why = !kick_i ? (age < limit_i ? 0 : 3) : key_i != 197 ? 2 : age < open_i;
      if (why == 0) age = (en_i && !kick_i) ? age + 1 : 0;
    end
  endtask

  task compare(input [127:0] name, input [63:0] got, input [63:0] want);
    if (got !== want) begin
      bad = bad + 1;
      $fatal(1, "t=%0t %0s: expected %0h, got %0h", $time, name, want, got);
    end
  endtask

  reg [7:0] want_count_o;
  reg [1:0] want_cause_o;
  reg want_bite_o;
  task check;
    want_count_o = age;
    compare("count_o", count_o, want_count_o);
    want_cause_o = why;
    compare("cause_o", cause_o, want_cause_o);
    want_bite_o = why > 0;
    compare("bite_o", bite_o, want_bite_o);
  endtask

  // Inputs change while the clock is low; outputs are checked before and after each rising edge.
  reg started = 0;
  task tick(input integer cycles);
    repeat (cycles) begin
      if (!rst_ni) model_reset;
      #3 if (started) check;
      #1 clk_i = 1;
      if (!rst_ni) model_reset; else model_clock;
      started = 1;
      #4 check;
      #1 clk_i = 0;
      #1;
    end
  endtask

  initial begin
    tick(2);
    rst_ni = 1;
    en_i = 1; key_i = 197; open_i = 200; limit_i = 255; tick(255);
    kick_i = 1; tick(1); kick_i = 0; tick(260);
    for (int n = 0; n < 2500; n++) begin
      rst_ni = pick(40) != 0;
      if (bite_o === 1 && chance(25)) rst_ni = 0;
      en_i = chance(95); kick_i = chance(18); key_i = chance(85) ? 197 : 197 ^ (1 << pick(8));
      if (chance(10)) begin open_i = pick(5); limit_i = pick(10); end
      tick(1);
    end
    $display("All checks passed");
    $finish;
  end
endmodule
