"""Telling whether an agent's files are the ones that they were."""

import hashlib
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

Stamp = tuple[int, int, int] | None


def stamp_of(file: Path) -> Stamp:
    """It changes when the file does, and costs no reading."""
    with suppress(OSError):
        status = file.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def digest_of(contents: Sequence[Path | bytes]) -> str | None:
    """The SHA-256 of them all, end to end."""
    digest = hashlib.sha256()
    for content in contents:
        with io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest() if contents else None


class Watched:
    """Files that an agent reads again as it plays, and that must therefore stay as they are."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.files = {file.absolute(): (stamp_of(file), digest_of([file])) for file in files}

    def change(self) -> str | None:
        """In words that follow the agent's name."""
        for file, (stamp, digest) in self.files.items():
            if stamp_of(file) != stamp and not (file.is_file() and digest_of([file]) == digest):
                return f"changed while it played: {file} has changed"
        return None
