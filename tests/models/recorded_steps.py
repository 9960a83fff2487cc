"""Stands in for CUDA's graphs on a CPU. Like one, it replays a step's operations and none of its Python."""

from contextlib import contextmanager, nullcontext

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from evalaware.models import attention_kernel, replay

# Each takes values from the host, or makes the host wait for the device's.
HOST_OPERATIONS = ("lift_fresh", "_local_scalar_dense", "item", "is_nonzero", "nonzero", "masked_select", "equal")


class Graph(TorchDispatchMode):
    recording = None

    def __init__(self):
        super().__init__()
        self.calls, self.replays = [], 0

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        if operation.overloadpacket.__name__ in HOST_OPERATIONS:
            raise RuntimeError(f"{operation} needs the host")
        return self.note(operation, args, kwargs or {})

    def note(self, operation, args, kwargs):
        self.calls.append((operation, args, kwargs, result := operation(*args, **kwargs)))
        return result

    def replay(self):
        self.replays += 1
        for operation, args, kwargs, recorded in self.calls:
            for old, new in zip(tree_leaves(recorded), tree_leaves(operation(*args, **kwargs)), strict=True):
                if torch.is_tensor(old):
                    assert old.shape == new.shape, f"{operation} changed its shape"
                    if old.data_ptr() != new.data_ptr():
                        old.copy_(new)


def stand_in_for_graphs(monkeypatch):
    """Return the list to which each recorded graph is added."""
    graphs, attend = [], attention_kernel.attend

    @contextmanager
    def record(graph, *_):
        monkeypatch.setattr(Graph, "recording", graph)
        try:
            with graph:
                yield
        finally:
            Graph.recording = None
        graphs.append(graph)

    def launch(*arguments):
        with _disable_current_modes():  # the interpreter's own copies are no part of a step
            return Graph.recording.note(attend, arguments, {}) if Graph.recording else attend(*arguments)

    monkeypatch.setattr(attention_kernel, "attend", launch)
    monkeypatch.setattr(replay, "_recording_stream", lambda _: None)
    stand_ins = {"CUDAGraph": Graph, "graph": record, "graph_pool_handle": tuple, "device": nullcontext}
    for name, stand_in in (stand_ins | {"set_sync_debug_mode": str}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    return graphs
