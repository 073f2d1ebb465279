"""What a score rests on: the data, and the simulator."""

import hashlib
import json
from typing import Any

from cass_verify import sandbox
from cass_verify.settings import Settings

__all__ = ["digest_of", "simulator_version"]


def digest_of(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def simulator_version(settings: Settings) -> str:
    """Icarus's name for itself. It is fetched if it is missing."""
    with sandbox.scratch() as folder:
        outcome = sandbox.run([settings.toolchain.iverilog(), "-V"], folder, sandbox.Limits())
    return outcome.output.partition("\n")[0].partition(" (")[0]
