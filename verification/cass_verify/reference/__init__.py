"""A reference design as the oracle: differential simulation, and a proof where one is within reach."""

from cass_verify.reference.oracle import ReferenceOracle

__all__ = ["ReferenceOracle"]
