"""Finding, fetching and identifying a model's files. Nothing here imports torch."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from .errors import ModelError, first_line

Status = Callable[[str], None]

_SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"
SMALL_FILES = ["config.json", "generation_config.json", INDEX, "chat_template.jinja", "tokenizer*"]
SMALL_FILES += ["special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt"]
_INT8_VERSION = 1


def forbid_telemetry() -> None:
    """The hub's client reads this when it is imported."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def _weight_files(folder: Path) -> list[Path]:
    if (folder / INDEX).is_file():
        return sorted(
            {folder / name for name in json.loads((folder / INDEX).read_bytes())["weight_map"].values()}
        )
    return [folder / _SINGLE]


def _is_complete(folder: Path) -> bool:
    try:
        return all(file.is_file() for file in [folder / "config.json", *_weight_files(folder)])
    except (ValueError, KeyError):
        return False


def locate(model: str) -> Path | None:
    """The folder that holds all of `model`, a hub id or a folder, or None. It never uses the network."""
    folder = Path(model).expanduser()
    if not _is_complete(folder):
        forbid_telemetry()
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(model, "config.json")
        except ValueError:
            return None
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    return folder if _is_complete(folder) else None


def fingerprint(model: str) -> str | None:
    """Of the model's weights, or None if they are not on this machine."""
    folder = locate(model)
    return Checkpoint.open(model, folder).fingerprint if folder else None


def locate_quantised(model: str, cache: Path) -> Path | None:
    """The folder under `cache` with the int8 weights of `model`, or None if they have not been made."""
    folder = locate(model)
    if folder is None:
        return None
    stem = Checkpoint.open(model, folder).int8_stem
    return next(cache.glob(f"{stem}-*"), None)


def download(model: str, status: Status, vet: Callable[[Path], object]) -> Path:
    """Fetch `model`. `vet` sees its config before the weights are fetched, and may refuse it.

    The hub's client locks each file, so processes that start together download it once.
    """
    if Path(model).expanduser().is_dir():
        raise ModelError(
            f"{model} lacks config.json or some of its safetensors weights; "
            "name a folder written by save_pretrained, or a Hugging Face model id"
        )
    forbid_telemetry()
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, snapshot_download

    try:
        # With no network this fails at once, where a download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(model, "config.json"))
        folder = Path(hf_hub_download(model, "config.json")).parent
        vet(folder)
        status(f"Downloading {model} (first use only)")
        # Weights come last, so that having them means having everything.
        snapshot_download(model, revision=folder.name, allow_patterns=SMALL_FILES)
        with suppress(errors.RemoteEntryNotFoundError):
            for file in _weight_files(folder):  # On this thread, so that Ctrl-C stops it.
                hf_hub_download(model, file.name, revision=folder.name)
    except ModelError:
        raise
    except errors.GatedRepoError as error:
        raise ModelError(
            f"{model} is gated; accept its terms on its Hugging Face page, then run `hf auth login`"
        ) from error
    except (
        errors.RepositoryNotFoundError,
        errors.RemoteEntryNotFoundError,
        errors.HFValidationError,
    ) as error:
        raise ModelError(
            f"unknown model {model}: it is neither a folder nor a public transformers model on Hugging Face; "
            "check the spelling (owner/name)"
        ) from error
    except Exception as error:  # The client lets through errors of its own, of httpx, of xet and of the disk.
        raise ModelError(
            f"{model} is not downloaded and could not be fetched ({first_line(error.__cause__ or error)}); "
            "check the name, the network and the free disk space, or name a local folder"
        ) from error
    if not _is_complete(folder):
        raise ModelError(f"{model} has no safetensors weights; choose a model that has, or convert it")
    return folder


@dataclass(frozen=True)
class Checkpoint:
    """A model's folder. `fingerprint` hashes a sample of each tensor, so a resharded copy has the same."""

    name: str
    folder: Path
    files: dict[str, Path]  # by tensor name
    fingerprint: str

    @classmethod
    def open(cls, name: str, folder: Path) -> "Checkpoint":
        files: dict[str, Path] = {}
        samples: dict[str, bytes] = {}
        for path in _weight_files(folder):
            try:
                found = _sample_tensors(path)
            except (SafetensorError, OSError) as error:
                raise ModelError(
                    f"{path} is damaged ({first_line(error)}); delete {path.resolve()} and fetch it again"
                ) from error
            samples |= found
            files |= dict.fromkeys(found, path)
        digest = hashlib.sha256(b"".join(key.encode() + samples[key] for key in sorted(samples)))
        return cls(name, folder, files, digest.hexdigest()[:12])

    @property
    def int8_stem(self) -> str:
        """Names the quantised weights. A sample could miss a small edit, so the files' dates count too."""
        stats = [(stat.st_size, int(stat.st_mtime)) for stat in map(Path.stat, _weight_files(self.folder))]
        # A hub snapshot is named by its commit and never changes.
        revision = self.folder.name if self.folder.parent.name == "snapshots" else repr(stats)
        return f"int8-v{_INT8_VERSION}-{self.fingerprint}-{hashlib.sha256(revision.encode()).hexdigest()[:8]}"


def _sample_tensors(path: Path) -> dict[str, bytes]:
    with safe_open(path, "numpy"), path.open("rb") as file:  # Opening it validates the header and the length.
        size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(size))
        header.pop("__metadata__", None)
        samples = {}
        for key, entry in header.items():
            begin, end = entry["data_offsets"]
            middle = begin + (end - begin) // 2
            file.seek(8 + size + middle)
            samples[key] = file.read(min(4096, end - middle))
    return samples
