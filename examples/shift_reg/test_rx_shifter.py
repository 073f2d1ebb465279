import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, Timer


@cocotb.test()
async def follows_the_model(dut):
    Clock(dut.clk_i, 10, "ns").start()
    expected = 0
    for cycle in range(200):
        await FallingEdge(dut.clk_i)
        in_reset, shift, bit = cycle % 60 == 0, random.getrandbits(1), random.getrandbits(1)
        dut.rst_ni.value, dut.shift_i.value, dut.bit_i.value = not in_reset, shift, bit
        await Timer(1, "ns")
        if in_reset:
            expected = 0
        assert dut.data_o.value == expected, f"data_o: expected {expected:08b}, got {dut.data_o.value}"
        if shift and not in_reset:
            expected = (expected << 1 | bit) & 0xFF
