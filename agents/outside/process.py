"""An agent's process, which keeps to a deadline and never outlives us."""

import math
import os
import select
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

from agents.outside.surroundings import Surroundings

MOVE_SECONDS = 30.0
SECONDS_TO_START = 10  # on top of the first move's
SECONDS_TO_END = 1
SECONDS_AWAKE = 0.001
BLOCK = 1 << 16  # bytes
KEPT_OF_ERRORS = 400  # characters
MARK = "KKOTA_PROCESS"  # a variable that its descendants inherit
POSIX = sys.platform != "win32"
if POSIX:
    import fcntl


class ProcessFault(Exception):
    """It ended, was late or broke the protocol, and has been stopped."""


def stay_awake_for(pipe: Any) -> None:
    """A fast answer comes sooner than a sleeping core wakes. Other work still goes first."""
    end = time.monotonic() + SECONDS_AWAKE
    while POSIX and not select.select([pipe], [], [], 0)[0] and time.monotonic() < end:
        os.sched_yield()


class Process:
    """It is killed once `time.monotonic()` passes `deadline[0]`, which may be shared memory."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        surroundings: Surroundings,
        deadline: Any = None,
    ) -> None:
        pipe, self._surroundings, self._mark = subprocess.PIPE, surroundings, uuid.uuid4().hex
        # However we end, this shell then loses its input, and kills the group that they share.
        guard = ["/bin/sh", "-c", "read _; kill -9 0"]
        self._guard = (
            subprocess.Popen(guard, stdin=pipe, env={}, process_group=0) if POSIX else None
        )
        try:
            self._child = subprocess.Popen(
                command,
                0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=surroundings.folder if surroundings.folder.is_dir() else None,
                env={**environment, MARK: self._mark},
                process_group=self._guard.pid if self._guard else None,
            )
        except OSError as error:
            if self._guard:
                self._guard.communicate()
            raise ProcessFault(f"could not start: {error.strerror}") from None
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        if POSIX:
            os.set_blocking(self._input.fileno(), False)
            with suppress(AttributeError, OSError):  # on Linux, a whole batch then fits at once
                fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, 1 << 20)
        self.deadline = [math.inf] if deadline is None else deadline
        self.late, self._errors = False, ""
        self._draining = threading.Thread(target=self._drain_errors, daemon=True)
        self._draining.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def write(self, message: bytes) -> None:
        unsent = memoryview(message)
        with suppress(OSError):  # it has ended, which the reading shows
            while unsent := unsent[self._input.write(unsent) or 0 :]:
                if not self._waited([], [self._input]):
                    return

    def read(self, most: int = BLOCK) -> bytes:
        """Nothing, once it has ended."""
        stay_awake_for(self._output)
        return self._output.read(most) if self._waited([self._output], []) else b""

    def has_output(self) -> bool:
        return POSIX and bool(select.select([self._output], [], [], 0)[0])

    def _waited(self, to_read: list[Any], to_write: list[Any]) -> bool:
        """False if it ends first. A process that it started may hold its pipes open for ever."""
        ended = False
        while POSIX and not any(select.select(to_read, to_write, [], 0.05)):
            if ended:
                return False
            ended = self._child.poll() is not None
        return True

    def fault(self, cause: str | None = None) -> ProcessFault:
        """By default, that it has ended."""
        self.close(0 if cause else SECONDS_TO_END)
        for orphan in psutil.process_iter(["environ"]):  # it may have left its parent and its group
            with suppress(psutil.Error):
                if (orphan.info["environ"] or {}).get(MARK) == self._mark:
                    orphan.kill()
        status = self._child.returncode
        if cause is None:
            ending = f"with status {status}" if status >= 0 else f"by {signal.strsignal(-status)!r}"
            cause = f"ended {ending} before it answered"
        errors = self._errors.strip()[-KEPT_OF_ERRORS:]
        return ProcessFault(cause + (f"; its errors end with {errors!r}" if errors else ""))

    def close(self, seconds: float = SECONDS_TO_END) -> None:
        self._input.close()
        family = self._family()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        self.kill(family)
        self._child.wait()
        self._output.close()
        self._draining.join(0.2)
        if guard := self._guard:
            self._guard = None
            guard.communicate()

    def kill(self, family: Sequence[psutil.Process] = ()) -> None:
        """Any thread may call it, and it ends a read or a write that waits."""
        family = [*family, *self._family()]
        self._child.kill()
        for process in family:  # those too that left the group
            with suppress(psutil.Error):
                process.kill()
        if guard := self._guard:
            with suppress(OSError):
                os.killpg(guard.pid, signal.SIGKILL)

    def _family(self) -> list[psutil.Process]:
        if self._child.poll() is None:
            with suppress(psutil.Error):
                return psutil.Process(self._child.pid).children(recursive=True)
        return []

    def _watch(self) -> None:
        while self._child.poll() is None and not self.late:
            before = time.monotonic()
            time.sleep(0.1)
            if (lost := time.monotonic() - before) > 1:  # we were suspended, and could not read
                self.deadline[0] += lost
            self.late = time.monotonic() > self.deadline[0]
        self.kill()

    def _drain_errors(self) -> None:
        assert self._child.stderr
        with self._child.stderr as errors:
            while part := errors.read(BLOCK):
                text = self._surroundings.redacted(part.decode(errors="replace"))
                self._errors = self._surroundings.redacted(self._errors[-BLOCK:] + text)
                self._surroundings.show(text)
