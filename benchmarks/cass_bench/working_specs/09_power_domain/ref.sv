module pd_sequencer (
  input  logic       aclk, aresetn, sleep_req, wake, idle, pgood,
  input  logic [3:0] settle,
  output logic       pwr_en, clk_en, iso, dom_rstn, save, restore, fault
);
  typedef enum logic [3:0] {OFF, RAMP, SETTLE, RESTORE, ON, DRAIN, SAVE, ISOLATE, FAULT} state_t;
  state_t state, next;
  logic [3:0] timer;
  logic       saved;
  wire wanted = wake || !sleep_req;

  always_comb begin
    next = state;
    case (state)
      OFF: if (wanted && !pgood) next = RAMP;
      RAMP:
        if (pgood) next = SETTLE;
        else if (timer == 4'd11) next = FAULT;
      SETTLE:
        if (!pgood) next = RAMP;
        else if (timer == settle && saved) next = RESTORE;
        else if (timer == settle) next = ON;
      RESTORE: next = ON;
      ON:
        if (!pgood) next = FAULT;
        else if (!wanted) next = DRAIN;
      DRAIN:
        if (!pgood) next = FAULT;
        else if (wanted) next = ON;
        else if (idle) next = SAVE;
      SAVE:    next = ISOLATE;
      ISOLATE: next = OFF;
      default: if (!wanted) next = OFF;
    endcase
  end

  always_ff @(posedge aclk)
    if (!aresetn) begin
      state <= OFF;
      timer <= '0;
      saved <= 1'b0;
    end else begin
      state <= next;
      timer <= next == state ? timer + 4'd1 : 4'd0;
      if (save) saved <= 1'b1;
      if (fault) saved <= 1'b0;
    end

  wire running = state == ON || state == DRAIN;
  assign save     = state == SAVE;
  assign restore  = state == RESTORE;
  assign fault    = state == FAULT;
  assign pwr_en   = state != OFF && !fault;
  assign clk_en   = running || state == SETTLE;
  assign iso      = !running && !save;
  assign dom_rstn = pwr_en && state != RAMP && state != SETTLE;
endmodule
