"""One forward pass over the scheduled chunks, with capture and steering at the input of each `o_proj`."""

import threading
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .architecture import Architecture
from .attention import KeyValueStore, PagedAttention
from .backend import Backend
from .cuda.replays import Replays, replayed_rows
from .edits import LayerEdit, layer_edits
from .sequence import Chunk, Sequence
from .step import Step


class Halted(Exception):
    """The pass was given up because the engine is closing."""


class Runner:
    def __init__(self, architecture: Architecture, store: KeyValueStore, backend: Backend) -> None:
        self.store, self.backend, self.device = store, backend, store.keys.device
        self.halt = threading.Event()
        self._model, self._group = architecture.model, architecture.heads // architecture.key_heads
        self._replays = Replays(self.device) if backend.replays else None
        self._edits: list[tuple[dict[int, LayerEdit], Tensor, Tensor]] = []
        self._recorded: dict[int, Sequence] = {}
        self._heads: list[Tensor] = []
        for index, layer in enumerate(self._model.base_model.layers):
            layer.self_attn.o_proj.register_forward_pre_hook(partial(self._at_heads, index))

    def run(self, chunks: list[Chunk]) -> Tensor:
        """The logits of the positions that predict an answer token, chunk after chunk."""
        rows = sum(chunk.stop - chunk.start for chunk in chunks)
        recording = any(chunk.sequence.recording for chunk in chunks)
        padded = replayed_rows(rows) if self._replays and not recording else None
        step = Step.of(chunks, padded or rows, self.store.spare_page)
        self._recorded = {row: sequence for row, sequence in step.predicting.items() if sequence.recording}
        self._heads = []
        steered, kept = step.steered(), np.zeros(padded or len(step.predicting), np.int64)
        kept[: len(step.predicting)] = list(step.predicting)
        arrays = [step.tokens, step.layout.positions, kept]
        arrays += [array for item in steered.items() for array in step.steering(*item)]
        arrays += self.backend.attention.plan(step.layout, self._group)
        forward = partial(self._forward, [layer_edits(profile, self.device) for profile in steered])
        inputs = [torch.from_numpy(array) for array in arrays]
        if self._replays and padded:
            logits, *carries = self._replays.run(tuple(steered), forward, inputs)
        else:
            logits, *carries = forward([tensor.to(self.device) for tensor in inputs])
        for (profile, sequences), carry in zip(steered.items(), carries, strict=True):
            if profile.coupled:
                latest = carry.cpu().numpy()
                for row, sequence in sequences.items():
                    sequence.carry = latest[row]
        if recording:
            self._record(chunks, logits)
        return logits[: len(step.predicting)]

    def _forward(self, profiles: list[dict[int, LayerEdit]], inputs: list[Tensor]) -> list[Tensor]:
        """The logits, and each profile's carry. It leaves `inputs` as they are, so it can be run again."""
        rest = iter(inputs)
        tokens, positions, kept = next(rest), next(rest), next(rest)
        self._edits = [(layers, next(rest), next(rest).clone()) for layers in profiles]
        paged = self.backend.attention(self.store, list(rest))
        output = self._model(
            input_ids=tokens[None],
            position_ids=positions[None],
            logits_to_keep=kept,
            use_cache=False,
            paged=partial(self._watch, paged) if self._recorded else paged,
        )
        return [output.logits[0], *(carry for _, _, carry in self._edits)]

    def _watch(
        self, paged: PagedAttention, layer: int, query: Tensor, key: Tensor, value: Tensor, *options: Any
    ) -> Tensor:
        mixed = paged(layer, query, key, value, *options)
        for row, sequence in self._recorded.items():
            if sequence.recording and (kept := sequence.recording.attention) is not None:
                where = layer, list(sequence.table), sequence.limit
                kept.append(self.store.attention_of(*where, query[row], *options).cpu())
        return mixed

    def _at_heads(self, layer: int, _module: nn.Module, inputs: tuple[Tensor]) -> None:
        if self.halt.is_set():
            raise Halted
        if self._recorded:
            self._heads.append(inputs[0][0, list(self._recorded)])
        for layers, strengths, carry in self._edits:
            if layer in layers:
                self.backend.shift(inputs[0][0], layers[layer], strengths, carry)

    def _record(self, chunks: list[Chunk], logits: Tensor) -> None:
        if not self._heads:
            return
        heads = torch.stack(self._heads, 1).float().cpu()
        for chunk, rows in zip(chunks, logits.split([chunk.predicting for chunk in chunks]), strict=True):
            if recording := chunk.sequence.recording:
                recording.heads.append(heads[: len(rows)])
                recording.logits.append(rows.float().cpu())
                heads = heads[len(rows) :]
