"""Where cassrtl keeps things."""

import os
from pathlib import Path

import platformdirs

__all__ = ["cache", "home", "user_config"]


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


def user_config() -> Path:
    return platformdirs.user_config_path("cassrtl") / "cassrtl.toml"
