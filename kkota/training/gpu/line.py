"""A line between two processes that take turns. Tensors go through memory that both share."""

import io
import mmap
import os
import pickle
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

ALIGNMENT = 64


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.size, self.tensors = 0, dict[int, Tensor]()

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return None
        start, self.tensors[self.size] = self.size, value
        self.size += value.nbytes + ALIGNMENT - value.nbytes % ALIGNMENT
        return start, value.nbytes, value.dtype, tuple(value.shape)


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, memory: Tensor) -> None:
        super().__init__(file)
        self._memory = memory

    def persistent_load(self, place: Any) -> Tensor:
        start, size, dtype, shape = place
        return self._memory[start : start + size].view(dtype).view(shape)


class Line:
    """One end. It owns the socket, and `memory_file`. The tensors that it receives are copies."""

    def __init__(self, socket: Connection, memory_file: int, device: torch.device) -> None:
        self._socket, self._file, self._device = socket, memory_file, device
        self._memory = torch.empty(0, dtype=torch.uint8)

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, message: object) -> None:
        packer = _Packer(text := io.BytesIO())
        packer.dump(message)
        self._make_room(packer.size)
        memory = self._memory.numpy()
        for start, tensor in packer.tensors.items():
            memory[start : start + tensor.nbytes] = tensor.numpy().reshape(-1).view("u1")
        self._socket.send((packer.size, text.getvalue()))

    def receive(self) -> Any:
        """On a GPU, wait for the copy before the next `send`."""
        size, text = self._socket.recv()
        self._make_room(size)
        memory = self._memory[:size].to(self._device, non_blocking=True, copy=True)
        return _Unpacker(io.BytesIO(text), memory).load()

    def _make_room(self, size: int) -> None:
        if size <= len(self._memory):
            return
        if os.fstat(self._file).st_size < size:
            os.ftruncate(self._file, (size * 3 // 2 // mmap.PAGESIZE + 1) * mmap.PAGESIZE)
        self._unpin()
        self._memory = torch.frombuffer(mmap.mmap(self._file, 0), dtype=torch.uint8)
        if self._device.type == "cuda":  # from pinned memory the GPU copies by itself
            place = self._memory.data_ptr(), len(self._memory)
            torch.cuda.check_error(torch.cuda.cudart().cudaHostRegister(*place, 0))

    def _unpin(self) -> None:
        if self._device.type == "cuda" and len(self._memory):
            torch.cuda.cudart().cudaHostUnregister(self._memory.data_ptr())

    def close(self) -> None:
        self._unpin()
        self._socket.close()
        os.close(self._file)
