"""CVDP, by NVIDIA (github.com/NVlabs/cvdp_benchmark; data under CC BY 4.0 and Apache-2.0)."""

from cass_bench.cvdp.suite import Cvdp

__all__ = ["Cvdp"]
