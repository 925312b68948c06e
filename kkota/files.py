"""Writing without losing anything: atomic files, and folders that one process owns."""

import os
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from envs import BadInput

LOCK = ".lock"
PARTIAL = ".kkota.partial"
RETRIES = 30


class WriteFailure(OSError):
    """A file could not be written. What was there before is whole."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except WriteFailure:
        raise
    except OSError as error:
        raise WriteFailure(f"cannot write {path}: {error.strerror}") from error


def _replace(source: Path, target: Path) -> None:
    """On Windows it fails while a reader has the target open, so it waits a few seconds."""
    for _ in range(RETRIES):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.1)
    os.replace(source, target)


def write_atomically(
    path: Path, content: str | bytes | Iterable[bytes], keep_old_as: Path | None = None
) -> None:
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    partial = path.with_name(path.name + PARTIAL)
    try:
        with writing(path):
            with open(partial, "wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
            if keep_old_as is not None and path.exists():
                _replace(path, keep_old_as)
            _replace(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_new(folder: Path, stem: str, suffix: str, text: str) -> Path:
    """Write under the first number that no file has."""
    for number in count(1):
        path = folder / f"{stem}-{number:04d}{suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            write_atomically(path, text)
            break
    return path


def is_unused(folder: Path) -> bool:
    """Whether it is missing, empty, or holds only what a killed start left."""
    if not folder.is_dir():
        return not folder.exists()
    return all(path.name == LOCK or path.name.endswith(PARTIAL) for path in folder.iterdir())


def safe_name(label: str) -> str:
    """For any file system. A hash keeps apart the labels that lose something."""
    plain = re.sub(r"[^a-z0-9=._+-]+", "_", label.lower())[:80]
    return plain if plain == label else f"{plain}-{zlib.crc32(ascii(label).encode()):08x}"


def new_folder(parent: str | Path, name: str) -> Path:
    """Make a folder that did not exist, named by the time."""
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        folder = Path(parent, stem if attempt == 1 else f"{stem}-{attempt}")
        with writing(folder), suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Make `folder` and keep other processes out. The lock dies with its process."""
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BadInput(f"{folder} is in use by another process") from None
    except OSError as error:
        raise BadInput(f"cannot write in {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
