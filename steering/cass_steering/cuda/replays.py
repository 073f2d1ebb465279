"""A decoding step launches over a thousand small kernels, and Python launches them more slowly than a GPU
runs them. So each shape of step is recorded once as a CUDA graph, and then replayed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import torch
from torch import Tensor

Forward = Callable[[list[Tensor]], list[Tensor]]

_ROWS = (8, 16, 32, 64, 128, 256)
_KEPT = 16  # graphs, each of which holds its logits


def replayed_rows(rows: int) -> int | None:
    """The size that a step is filled up to, or None for one so large that launching is no cost."""
    return next((size for size in _ROWS if size >= rows), None)


@dataclass(frozen=True)
class _Graph:
    graph: torch.cuda.CUDAGraph
    forward: Forward  # It keeps alive the tensors that the graph reads.
    inputs: list[Tensor]
    outputs: list[Tensor]


class Replays:
    def __init__(self, device: torch.device) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._graphs: dict[Hashable, _Graph] = {}  # The most lately used is last.

    def run(self, name: Hashable, forward: Forward, inputs: list[Tensor]) -> list[Tensor]:
        """What `forward` returns, valid until the next run. Calls of one `name` must do the same thing."""
        key = name, *(tensor.shape for tensor in inputs)
        recorded = self._graphs.pop(key) if key in self._graphs else self._record(forward, inputs)
        self._graphs[key] = recorded
        if len(self._graphs) > _KEPT:
            del self._graphs[next(iter(self._graphs))]
        for fixed, tensor in zip(recorded.inputs, inputs, strict=True):
            fixed.copy_(tensor, non_blocking=True)
        recorded.graph.replay()
        return recorded.outputs

    def _record(self, forward: Forward, inputs: list[Tensor]) -> _Graph:
        fixed = [tensor.to(self._device) for tensor in inputs]
        self._stream.wait_stream(torch.cuda.current_stream(self._device))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):
            forward(fixed)  # Compiling and first allocations cannot be recorded.
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            outputs = forward(fixed)
        return _Graph(graph, forward, fixed, outputs)
