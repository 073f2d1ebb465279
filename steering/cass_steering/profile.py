"""A steering profile: a low-rank affine edit of attention heads' outputs, and its file."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from .errors import ModelError, first_line

_VERSION = 1
_KEY = "cass_profile"
_ARRAYS = ("bias", "read", "origin", "write")


@dataclass(frozen=True)
class ModelCard:
    """What a profile has to know of a model. `fingerprint` follows the weights, whatever their name."""

    name: str
    fingerprint: str
    layers: int
    heads: int
    head_size: int

    @property
    def width(self) -> int:
        return self.heads * self.head_size


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """With x the heads' outputs in `layers[i]`, side by side as they enter `o_proj`:

        z[i] = x @ read[i] - origin[i]
        x += strength * (bias[i] + z[i] @ write[i])

    A `coupled` profile writes the sum of z over all its layers in place of z[i]. Layers not yet reached give
    their z from the token before, and 0 at the first. The edit acts on each position that predicts an
    answer token: the prompt's last token, and the answer.
    """

    model: str
    fingerprint: str
    method: str
    layers: tuple[int, ...]
    bias: NDArray[np.float32]  # [layer, width]
    read: NDArray[np.float32]  # [layer, width, rank]
    origin: NDArray[np.float32]  # [layer, rank]
    write: NDArray[np.float32]  # [layer, rank, width]
    coupled: bool = False

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            array = np.array(getattr(self, name), np.float32, order="C")
            if not np.isfinite(array).all():
                raise ValueError(f"{name} holds values that are not finite")
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        object.__setattr__(self, "layers", tuple(map(int, self.layers)))
        if not self.layers or self.layers[0] < 0 or list(self.layers) != sorted(set(self.layers)):
            raise ValueError(f"layers is {self.layers}, not one or more layer numbers in rising order")
        count, (width, rank) = len(self.layers), self.read.shape[-2:]
        shapes = (count, width), (count, width, rank), (count, rank), (count, rank, width)
        for name, shape in zip(_ARRAYS, shapes, strict=True):
            if getattr(self, name).shape != shape:
                raise ValueError(f"{name} has shape {getattr(self, name).shape}, not {shape}")

    @classmethod
    def random(
        cls, card: ModelCard, *, rank: int = 4, scale: float = 0.05, seed: int = 0, coupled: bool = False
    ) -> "Profile":
        """An edit of every layer in random directions, about `scale` times the size of its input."""
        normal, count, width = np.random.default_rng(seed).standard_normal, card.layers, card.width
        return cls(
            card.name,
            card.fingerprint,
            "random",
            tuple(range(count)),
            bias=normal((count, width), np.float32) * (scale / 10),
            read=normal((count, width, rank), np.float32) * width**-0.5,
            origin=np.zeros((count, rank), np.float32),
            write=normal((count, rank, width), np.float32) * (scale * max(rank, 1) ** -0.5),
            coupled=coupled,
        )

    @property
    def rank(self) -> int:
        return int(self.read.shape[-1])

    @cached_property
    def id(self) -> str:
        """A hash of what the profile does, and to which weights."""
        digest = hashlib.sha256(repr((self.fingerprint, self.layers, self.coupled, self.read.shape)).encode())
        for name in _ARRAYS:
            digest.update(getattr(self, name).tobytes())
        return digest.hexdigest()[:12]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<Profile {self.id}: {self.method} for {self.model}>"

    def check(self, card: ModelCard) -> None:
        """Refuse any weights but those that the profile was fitted on."""
        fits = self.layers[-1] < card.layers and self.bias.shape[1] == card.width
        if self.fingerprint != card.fingerprint or not fits:
            raise ModelError(
                f"profile {self.id} was fitted on {self.model} (weights {self.fingerprint}), not on "
                f"{card.name} (weights {card.fingerprint}); use that model, or fit a profile for this one"
            )

    def save(self, path: Path | str) -> None:
        """Write one safetensors file, with the JSON in its header. The file appears whole or not at all."""
        path = Path(path)
        fields = {
            name: getattr(self, name) for name in ("model", "fingerprint", "method", "layers", "coupled")
        }
        header = json.dumps({"version": _VERSION, "id": self.id, **fields})
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                file.write(save({name: getattr(self, name) for name in _ARRAYS}, {_KEY: header}))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)

    @classmethod
    def load(cls, path: Path | str) -> "Profile":
        if not Path(path).is_file():
            raise ModelError(f"there is no profile file at {path}; check the path")
        try:
            with safe_open(path, "numpy") as file:
                fields = json.loads(file.metadata()[_KEY])
                if (version := fields.pop("version")) != _VERSION:
                    raise ModelError(
                        f"profile {path} has format {version}, and this release reads format {_VERSION}; "
                        "upgrade, or fit the profile again"
                    )
                saved_id = fields.pop("id")
                profile = cls(**fields, **{name: file.get_tensor(name) for name in _ARRAYS})
            if profile.id != saved_id:
                raise ValueError("its contents do not match its id")
        except (OSError, SafetensorError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise ModelError(
                f"{path} is damaged or not a profile ({first_line(error)}); copy or fit it again"
            ) from error
        return profile
