"""Loading the model and the profile that the options name."""

from __future__ import annotations

import os
import shutil
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.config import AUTO, DEFAULT_MODEL, GPU_MODEL, Config, is_remote

if TYPE_CHECKING:
    from cass_agent import Generator
    from cass_steering import Engine, Profile

__all__ = ["load_engine", "load_generator", "load_profile", "open_engine", "unload", "with_model"]

_GPU_BYTES = 38e9  # 30 GB of weights, and room for a batch

_loaded: dict[tuple[object, ...], Engine] = {}
_remotes: dict[tuple[object, ...], Generator] = {}
_loading = threading.RLock()


def with_model(config: Config) -> Config:
    """With the default model chosen, if none is named."""
    for name in filter(None, (config.model, config.escalate)):
        if is_remote(name) and not config.base_url:
            raise CannotJudge(f"{name} is a server's model; give the server's address with --base-url")
    if config.model != AUTO:
        return config
    return replace(config, model=GPU_MODEL if _gpu_bytes(config) >= _GPU_BYTES else DEFAULT_MODEL)


def _gpu_bytes(config: Config) -> float:
    device = "cuda" if config.device in (None, "auto") else config.device or ""
    if not device.startswith("cuda") or not shutil.which("nvidia-smi"):  # without waiting for torch
        return 0
    import torch

    index = int(number) if (number := device.partition(":")[2]).isdigit() else 0
    total = torch.cuda.get_device_properties(index).total_memory if index < torch.cuda.device_count() else 0
    return min(float(total), 1e9 * (config.memory_gb or total))


def load_generator(config: Config) -> Generator:
    if not is_remote(config.model):
        from cass_agent.reasoning import Reasoner

        return Reasoner(load_engine(config), config.thinking) if config.thinking else load_engine(config)
    from cass_agent.remote import Remote

    assert config.base_url
    key = (config.model, config.base_url, os.environ.get("CASSRTL_API_KEY"), bool(config.thinking))
    with _loading:
        if key not in _remotes:
            _remotes[key] = Remote(*key)
            print(f"{config.model} runs on the server that you named, so steering is off.", file=sys.stderr)
    return _remotes[key]


def load_engine(config: Config) -> Engine:
    """The last one stays loaded, so that a notebook or a script waits for it once."""
    key = (config.model, config.device, config.memory_gb, places.cache())
    with _loading:
        if key not in _loaded:
            unload()
            _loaded[key] = open_engine(config)
        return _loaded[key]


def unload() -> None:
    with _loading:
        while _loaded:
            _loaded.popitem()[1].close()


def open_engine(config: Config, cache: Path | None = None) -> Engine:
    """One for the caller to close."""
    from cass_steering import Engine, locate

    if is_remote(config.model):
        raise CannotJudge(f"{config.model} is a server's model, whose heads cannot be read; name a local one")
    if config.model == GPU_MODEL and not locate(GPU_MODEL):
        print(
            f"{GPU_MODEL}, the default on a GPU that can hold it, is a download of 30 GB. "
            f"For one of 5 GB, press Ctrl-C and give --model {DEFAULT_MODEL}.",
            file=sys.stderr,
        )
    elif sys.stderr.isatty():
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

    if is_remote(config.model) and config.profile and not config.no_steer:
        raise CannotJudge(f"{config.model} is a server's model, which cannot be steered; leave out --profile")
    if config.no_steer or is_remote(config.model):
        return None
    store = Profiles(places.home())
    if (named := config.profile) is not None:
        stored = (store.path(entry) for entry in store.entries() if entry.id == named.name)
        return Profile.load(named if named.exists() else next(stored, named))
    if method is None:
        return store.load(active) if (active := store.active(config.model)) else None
    entries = store.of_model(config.model, fingerprint(config.model))
    return next((store.load(entry) for entry in entries if entry.method == method), None)
