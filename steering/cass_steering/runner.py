"""One forward pass over the scheduled chunks, with capture and steering at the input of each `o_proj`."""

import threading
from collections import defaultdict
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from .architecture import Architecture
from .attention import KeyValueStore, Layout, PagedAttention
from .edits import Edit
from .pages import pages_for
from .profile import Profile
from .sequence import Chunk, Sequence


class Halted(Exception):
    """The pass was given up because the engine is closing."""


class Runner:
    def __init__(
        self, architecture: Architecture, store: KeyValueStore, attention: type[PagedAttention]
    ) -> None:
        self.store, self.device = store, store.keys.device
        self.halt = threading.Event()
        self._model, self._attention = architecture.model, attention
        self._edits: list[Edit] = []
        self._recorded_rows: list[int] = []
        self._heads: list[Tensor] = []
        for index, layer in enumerate(self._model.base_model.layers):
            layer.self_attn.o_proj.register_forward_pre_hook(partial(self._at_heads, index))

    def run(self, chunks: list[Chunk]) -> list[Tensor]:
        """For each chunk, the logits of its positions that predict an answer token."""
        tokens: list[int] = []
        predicting: dict[int, Sequence] = {}
        for chunk in chunks:
            tokens += chunk.sequence.tokens[chunk.start : chunk.stop]
            predicting |= dict.fromkeys(range(len(tokens) - chunk.predicting, len(tokens)), chunk.sequence)
        steered: dict[Profile, dict[int, Sequence]] = defaultdict(dict)
        for row, sequence in predicting.items():
            if sequence.profile is not None:
                steered[sequence.profile][row] = sequence
        self._edits = [Edit(profile, rows, self.device) for profile, rows in steered.items()]
        self._recorded_rows = [row for row, sequence in predicting.items() if sequence.recording]
        self._heads = []
        layout = _lay_out(chunks)
        output = self._model(
            input_ids=torch.tensor([tokens], device=self.device),
            position_ids=torch.from_numpy(layout.positions).to(self.device)[None],
            logits_to_keep=torch.tensor(list(predicting), dtype=torch.long, device=self.device),
            use_cache=False,
            paged=self._attention(self.store, layout),
        )
        logits = list(output.logits[0].split([chunk.predicting for chunk in chunks]))
        self._record(chunks, logits)
        return logits

    def _at_heads(self, layer: int, _module: nn.Module, inputs: tuple[Tensor]) -> None:
        if self.halt.is_set():
            raise Halted
        if self._recorded_rows:
            self._heads.append(inputs[0][0, self._recorded_rows])
        for edit in self._edits:
            edit.apply(layer, inputs[0][0])

    def _record(self, chunks: list[Chunk], logits: list[Tensor]) -> None:
        if not self._heads:
            return
        heads = torch.stack(self._heads, 1).float().cpu()
        for chunk, rows in zip(chunks, logits, strict=True):
            if recording := chunk.sequence.recording:
                recording.heads.append(heads[: len(rows)])
                recording.logits.append(rows.float().cpu())
                heads = heads[len(rows) :]


def _lay_out(chunks: list[Chunk]) -> Layout:
    tables = np.zeros((len(chunks), max(pages_for(chunk.stop) for chunk in chunks)), np.int64)
    for table, chunk in zip(tables, chunks, strict=True):
        used = pages_for(chunk.stop)
        table[:used] = [page.index for page in chunk.sequence.pages[:used]]
    owners = np.repeat(np.arange(len(chunks)), [chunk.stop - chunk.start for chunk in chunks])
    return Layout(tables, owners, np.concatenate([np.arange(chunk.start, chunk.stop) for chunk in chunks]))
