"""The user's testbenches, Verilog or cocotb, as oracles."""
