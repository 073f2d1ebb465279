"""Loading the model and the profile that the options name."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from cassrtl import places
from cassrtl.config import Config

if TYPE_CHECKING:
    from cass_steering import Engine, Profile

__all__ = ["load_engine", "load_profile"]

_loaded: dict[tuple[object, ...], Engine] = {}


def load_engine(config: Config) -> Engine:
    """The last one stays loaded, so that a notebook or a script waits for it once."""
    from cass_steering import Engine

    key = (config.model, config.device, config.memory_gb, places.cache())
    if key not in _loaded:
        while _loaded:
            _loaded.popitem()[1].close()
        if sys.stderr.isatty():
            print(f"Loading {config.model}", file=sys.stderr)
        _loaded[key] = Engine.load(
            config.model,
            device=config.device,
            cache=places.cache(),
            memory_gb=config.memory_gb,
            status=lambda message: print(message, file=sys.stderr),
        )
    return _loaded[key]


def load_profile(config: Config) -> Profile | None:
    if config.no_steer or config.profile is None:
        return None
    from cass_steering import Profile

    return Profile.load(config.profile)
