"""Where cassrtl keeps things."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

if TYPE_CHECKING:
    from cass_agent.store import Store

__all__ = ["cache", "home", "store", "user_config"]


def home() -> Path:
    """What cannot be rebuilt: runs, samples and profiles."""
    return (
        Path(os.environ.get("CASSRTL_HOME") or platformdirs.user_data_dir("cassrtl")).expanduser().absolute()
    )


def cache() -> Path:
    """What can be rebuilt: tools and quantised weights."""
    return (
        Path(os.environ.get("CASSRTL_CACHE") or platformdirs.user_cache_dir("cassrtl"))
        .expanduser()
        .absolute()
    )


def store() -> "Store":
    from cass_agent.store import Store

    return Store(home(), cache() / "refit" / hashlib.sha256(bytes(home())).hexdigest()[:12])


def user_config() -> Path:
    return platformdirs.user_config_path("cassrtl") / "cassrtl.toml"
