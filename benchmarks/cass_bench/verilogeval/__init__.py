"""VerilogEval v1 and v2, by NVIDIA (github.com/NVlabs/verilog-eval, MIT licence)."""

from cass_bench.verilogeval.dataset import TASKS
from cass_bench.verilogeval.suite import VerilogEval

__all__ = ["TASKS", "VerilogEval"]
