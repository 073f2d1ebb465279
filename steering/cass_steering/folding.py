"""A profile folded into `o_proj`, as a checkpoint that plain transformers loads.

With R, o, U and b the profile's read, origin, write and bias, o_proj(x + b + (x R - o) U) is a linear layer
with the weight W + W Uᵀ Rᵀ, and W (b - o U) added to its bias. Folded, the edit acts on the prompt too.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from .architecture import Architecture
from .checkpoint import INDEX, SMALL_FILES, Checkpoint
from .errors import ModelError, first_line
from .loading import open_model
from .profile import Profile

__all__ = ["fold"]


def fold(model: str, profile: Profile, folder: Path) -> None:
    """Write the checkpoint to `folder`, which must be new or empty. It appears whole or not at all."""
    if profile.coupled:
        raise ModelError(
            f"profile {profile.id} couples its layers, and weights cannot hold what it carries from token to "
            "token; export a tuned or an iti profile"
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ModelError(f"{folder} is not an empty folder; name a new one")
    checkpoint, shape = open_model(model, lambda _message: None)
    profile.check(shape.card(checkpoint))
    offset, settings = bool(profile.bias.any() or profile.origin.any()), {}
    if offset and not _has_bias(shape):
        settings = {"attention_bias": True}
        if not _has_bias(shape := Architecture.read(model, checkpoint.folder, **settings)):
            raise ModelError(
                f"profile {profile.id} has an offset, and {shape.model.config.model_type} has no "
                "o_proj bias to hold it; use the profile through steer()"
            )
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "model")
            draft.mkdir()
            for file in (file for pattern in SMALL_FILES for file in checkpoint.folder.glob(pattern)):
                shutil.copyfile(file, draft / file.name)
            config = json.loads((draft / "config.json").read_bytes()) | settings
            (draft / "config.json").write_text(json.dumps(config, indent=2))
            _write_weights(checkpoint, shape, profile, draft)
            draft.replace(folder)
    except OSError as error:
        raise ModelError(
            f"cannot write {folder} ({first_line(error)}); free some space, or name another"
        ) from error


def _has_bias(shape: Architecture) -> bool:
    return shape.model.base_model.layers[0].self_attn.o_proj.bias is not None


def _write_weights(checkpoint: Checkpoint, shape: Architecture, profile: Profile, folder: Path) -> None:
    names = {module: name for name, module in shape.model.named_modules()}
    edited = {
        names[shape.model.base_model.layers[layer].self_attn.o_proj]: i
        for i, layer in enumerate(profile.layers)
    }
    biased = [name for name, _ in shape.model.named_parameters() if name.endswith("_proj.bias")]
    files: dict[str, str] = {}
    size = 0
    for path in sorted(set(checkpoint.files.values())):
        tensors = load_file(path)
        for name in biased:
            weight = tensors.get(name.removesuffix("bias") + "weight")
            if name not in checkpoint.files and weight is not None:
                tensors[name] = weight.new_zeros(len(weight))
        for name, index in edited.items():
            _fold_layer(tensors, name, checkpoint, profile, index)
        save_file(tensors, folder / path.name, {"format": "pt"})
        files |= dict.fromkeys(tensors, path.name)
        size += sum(tensor.nbytes for tensor in tensors.values())
    if (folder / INDEX).exists():
        (folder / INDEX).write_text(json.dumps({"metadata": {"total_size": size}, "weight_map": files}))


def _fold_layer(
    tensors: dict[str, Tensor], name: str, checkpoint: Checkpoint, profile: Profile, index: int
) -> None:
    """The weight and the bias may lie in different files."""
    weight_key, bias_key = f"{name}.weight", f"{name}.bias"
    if weight_key not in tensors and bias_key not in tensors:
        return
    with safe_open(checkpoint.files[weight_key], "pt") as file:
        weight = file.get_tensor(weight_key).float()
    arrays = profile.bias, profile.read, profile.origin, profile.write
    bias, read, origin, write = (torch.tensor(array[index]) for array in arrays)
    for key, change in (
        (weight_key, weight @ write.T @ read.T),
        (bias_key, weight @ (bias - origin @ write)),
    ):
        if key in tensors:
            tensors[key] = (tensors[key].float() + change).to(tensors[key].dtype)
