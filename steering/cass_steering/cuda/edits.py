"""An edit in one launch."""

import torch
from torch import Tensor
from triton import next_power_of_2

from .. import edits
from . import kernels


def shift(heads: Tensor, edit: edits.LayerEdit, strengths: Tensor, carry: Tensor) -> None:
    rank, width = edit.read.shape
    if carry.shape[1] or not rank:
        edits.shift(heads, edit, strengths, carry)
        return
    tensors = heads, edit.bias, edit.read, edit.origin, edit.write, strengths
    with torch.cuda.device(heads.device):
        kernels.shift[len(heads),](*tensors, rank, width, next_power_of_2(width), num_warps=16)
