"""The AVX-512 VNNI kernels, on any x86 processor: the one instruction is spelled out in plain vector code.

So their wider layout and their offsets are tested where the instruction itself cannot be run.
"""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import sys, numba, pytest
from llvmlite import ir

numba.config.CPU_FEATURES = "+avx2,+fma,+f16c,+avx512vnni"
from cass_steering.cpu import simd
numba.config.CPU_FEATURES = None
assert simd.VNNI and simd.LANES == 16

def vpdpbusd(b, total, unsigned, signed):
    octets, wide = ir.VectorType(simd.I8, 64), ir.VectorType(simd.I32, 64)
    left, right = b.ir.bitcast(unsigned, octets), b.ir.bitcast(signed, octets)
    products = b.ir.mul(b.ir.zext(left, wide), b.ir.sext(right, wide))
    for first in range(4):
        total = b.ir.add(total, b.pick(products, range(first, 64, 4)))
    return total

simd._accumulate = vpdpbusd
sys.exit(pytest.main([sys.argv[1], "-k", "linear or exact or gated", "-p", "no:cacheprovider"]))
"""


def test_the_wide_kernels_give_the_same_products(needs_int8, child_environment, tmp_path):
    maths = Path(__file__).with_name("test_engine_maths.py")
    environment = child_environment | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, maths], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
