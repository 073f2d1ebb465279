module echo_ranger (
  input  logic       clk, reset, enable, echo,
  input  logic [7:0] near_limit,
  output logic       trig, ready, near,
  output logic [1:0] result,
  output logic [7:0] range
);
  typedef enum logic [2:0] {IDLE, PING, LISTEN, MEASURE, REST} state_t;
  state_t state, next;
  logic [5:0] timer;
  logic [1:0] outcome;
  logic       was_close;
  wire [7:0] distance = timer / 8'd3;
  wire       close    = outcome == 2'd0 && distance < near_limit;
  wire       ending   = next == REST && state != REST;
  assign trig = state == PING;

  always_comb begin
    next    = state;
    outcome = 2'd0;
    case (state)
      IDLE: if (enable) next = PING;
      PING: if (timer == 6'd3) next = LISTEN;
      LISTEN:
        if (echo && timer == 6'd1) begin
          next    = REST;
          outcome = 2'd3;
        end else if (echo) begin
          next = MEASURE;
        end else if (timer == 6'd10) begin
          next    = REST;
          outcome = 2'd1;
        end
      MEASURE:
        if (!echo) begin
          next = REST;
        end else if (timer == 6'd59) begin
          next    = REST;
          outcome = 2'd2;
        end
      default: if (timer == 6'd4) next = IDLE;
    endcase
  end

  always_ff @(posedge clk or posedge reset)
    if (reset) begin
      state <= IDLE;
      {timer, ready, near, was_close, result, range} <= '0;
    end else begin
      state <= next;
      timer <= next == state ? timer + 6'd1 : 6'd1;
      ready <= ending;
      if (ending) begin
        result    <= outcome;
        was_close <= close;
        near      <= close && was_close;
        if (outcome == 2'd0) range <= distance;
      end
    end
endmodule
