"""Loading the model and the profile that the options name."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cassrtl import places
from cassrtl.config import Config

if TYPE_CHECKING:
    from cass_steering import Engine, Profile

__all__ = ["load_engine", "load_profile", "open_engine"]

_loaded: dict[tuple[object, ...], Engine] = {}


def load_engine(config: Config) -> Engine:
    """The last one stays loaded, so that a notebook or a script waits for it once."""
    key = (config.model, config.device, config.memory_gb, places.cache())
    if key not in _loaded:
        while _loaded:
            _loaded.popitem()[1].close()
        _loaded[key] = open_engine(config)
    return _loaded[key]


def open_engine(config: Config, cache: Path | None = None) -> Engine:
    """One for the caller to close."""
    from cass_steering import Engine

    if sys.stderr.isatty():
        print(f"Loading {config.model}", file=sys.stderr)
    return Engine.load(
        config.model,
        device=config.device,
        cache=cache or places.cache(),
        memory_gb=config.memory_gb,
        status=lambda message: print(message, file=sys.stderr),
    )


def load_profile(config: Config, method: str | None = None) -> Profile | None:
    """The file or id that `--profile` names. Else the model's active one, or its newest of `method`."""
    from cass_agent.profiles import Profiles
    from cass_steering import Profile
    from cass_steering.checkpoint import fingerprint

    if config.no_steer:
        return None
    store = Profiles(places.home())
    if (named := config.profile) is not None:
        stored = (store.path(entry) for entry in store.entries() if entry.id == named.name)
        return Profile.load(named if named.exists() else next(stored, named))
    entries = [entry for entry in store.entries() if (entry.method == method if method else entry.active)]
    weights = fingerprint(config.model) if entries else None
    return next((Profile.load(store.path(entry)) for entry in entries if entry.weights == weights), None)
