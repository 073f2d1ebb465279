import itertools

import cocotb
from cocotb.triggers import Timer


@cocotb.test()
async def adds_and_saturates(dut):
    for a, b in itertools.product([0, 1, 2, 77, 127, 128, 200, 254, 255], repeat=2):
        dut.a.value, dut.b.value = a, b
        await Timer(1, "ns")
        expected = min(a + b, 255)
        assert dut.sum.value == expected, f"{a} + {b}: expected {expected}, got {dut.sum.value}"
