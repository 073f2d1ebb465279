"""The engine's speed beside its peers' and the matmul limit, in one run."""

from cass_bench.speed.comparison import compare
from cass_bench.speed.tables import speed_tables
from cass_bench.speed.workload import Workload

__all__ = ["Workload", "compare", "speed_tables"]
