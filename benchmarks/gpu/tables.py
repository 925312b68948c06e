"""Many tables on one device, each dealing anew when it ends. No shape ever changes."""

import ctypes
import json
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

MOVES_A_TABLE, BLOCK = 12.5, 64
IS_OVER, STEPS, SCORES, FIRST, SEAT, PHASE, STAKES = 0, 1, slice(2, 5), 5, 6, 7, slice(8, 11)


@cache
def on_cpu(name):
    """For checks without a GPU."""
    import numba
    import threads

    thread = threads.inner(getattr(threads, name))

    @numba.njit(_nrt=False, error_model="numpy")
    def each(at, first, end):
        for row in range(first, end):
            thread(at, row)

    return each


@cache
def on_gpu(path):
    driver, module, function = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert not driver.cuModuleLoadData(ctypes.byref(module), path.read_bytes())
    assert not driver.cuModuleGetFunction(ctypes.byref(function), module, path.stem.encode())

    def launch(at, first, end):
        values = [ctypes.c_int64(value) for value in (at, first, end)]
        pointers = (ctypes.c_void_p * 3)(*map(ctypes.addressof, values))
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        shape = -((first - end) // BLOCK), 1, 1, BLOCK, 1, 1
        error = driver.cuLaunchKernel(function, *shape, 0, stream, pointers, None)
        assert not error, error

    return launch


class Tables:
    """Each buffer of `threads.py` is an attribute."""

    def __init__(self, folder: Path, size, device, seed):
        self.folder, self.size, self.device = folder, size, torch.device(device)
        self.room, self.spare = int(size * MOVES_A_TABLE), size * 7 // 8
        rows = {"tables": size, "moves": self.room, "valued": size + self.spare + 1}
        addresses = []
        for name, (dtype, shape, kind) in json.loads((folder / "buffers.json").read_text()).items():
            dtype = getattr(torch, dtype.removeprefix("u"))
            setattr(self, name, torch.zeros(rows[kind], *shape, dtype=dtype, device=device))
            addresses.append(getattr(self, name).data_ptr())
        self.at = torch.tensor(addresses, device=device)
        self.index, self.move_index = (torch.arange(n, device=device) for n in (size, self.room))
        blanks = load_file(folder / "constants.safetensors")["blanks"].to(device)
        self.blanks[:] = blanks[self.index % len(blanks)]
        words = np.random.SeedSequence(seed).generate_state(size, np.uint64)
        self.generators[:, 0] = torch.from_numpy(words.view(np.int64))
        self.play(torch.full_like(self.index, -1))

    def run(self, name, end, first=0):
        each = on_cpu(name) if self.device.type == "cpu" else on_gpu(self.folder / f"{name}.cubin")
        each(self.at.data_ptr(), first, end)

    def see(self):
        """If the room runs out, as it does at the start, the last tables get fewer moves."""
        self.run("look", self.size)
        ends = torch.minimum(self.counts[:, 0].cumsum(0), self.index + (self.room - self.size + 1))
        self.spans[:, 1], self.spans[1:, 0] = ends, ends[:-1]
        owners = torch.searchsorted(ends, self.move_index, right=True)
        self.owners[:, 0] = owners.clamp_(max=self.size - 1)
        self.run("describe", self.room)
        self.run("summarise", self.size)

    def keep_best(self, logits):
        self.logits[:, 0] = logits
        self.run("rank", self.size)

    def foresee(self, slots):
        """`slots` gives each table's first few moves a spare row of the critic's, or the last."""
        self.tried.fill_(-1)
        moves = self.best_moves[:, : slots.shape[1]]
        pairs = torch.stack([self.index[:, None].expand_as(moves), moves], 2)
        self.tried[slots.flatten()] = pairs.flatten(0, 1)
        self.run("foresee", self.size + self.spare, self.size)

    def play(self, moves):
        self.played[:, 0] = moves
        self.run("advance", self.size)


def played_alike(folder, device, size=1200, steps=90, at_each_step=lambda tables: None):
    """The buffers after some play that is the same on every device."""
    tables = Tables(folder, size, device, 1)
    for step in range(steps):
        tables.see()
        tables.keep_best((tables.move_index * (7919 + step) % 1009).float())
        slots = torch.where(tables.index < tables.spare, size + tables.index, size + tables.spare)
        tables.foresee(slots[:, None])
        at_each_step(tables)
        tables.play(tables.best_moves[:, 0])
    names = "states", "decisions", "moves", "odds", "hands", "critic", "facts", "best_moves"
    return {name: getattr(tables, name).cpu() for name in names}
