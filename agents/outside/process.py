"""A program's process, which answers each line with a line, and never outlives us."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

LONGEST_ANSWER = 1 << 16  # bytes
KEPT_OF_ERRORS = 400  # bytes
SECONDS_TO_START = 10  # on top of the first move's
SECONDS_TO_END = 1
POSIX = sys.platform != "win32"


class ProgramFault(Exception):
    """It broke the protocol, and has been stopped."""


class Process:
    def __init__(self, command: Sequence[str], folder: Path) -> None:
        pipe = subprocess.PIPE
        # However we end, this shell then loses its input, and kills the group that they share.
        guard = ["/bin/sh", "-c", "read _; kill -9 0"]
        self._guard = subprocess.Popen(guard, stdin=pipe, process_group=0) if POSIX else None
        group = self._guard.pid if self._guard else None
        try:
            self._child = subprocess.Popen(
                command, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, process_group=group
            )
        except OSError as error:
            if self._guard:
                self._guard.communicate()
            raise ProgramFault(f"could not start: {error.strerror}") from None
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        self._deadline: float | None = None
        self._grace, self._late, self._errors = SECONDS_TO_START, False, b""
        self._draining = threading.Thread(target=self._drain_errors, daemon=True)
        self._draining.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, line: bytes, seconds: float) -> bytes:
        if POSIX and select.select([self._output], [], [], 0)[0]:
            self._refuse_surplus(self._output.read(LONGEST_ANSWER))
        self._deadline, self._grace = time.monotonic() + seconds + self._grace, 0
        answer, unsent = b"", memoryview(line + b"\n")
        with suppress(OSError):  # it has ended, which the reading shows
            while unsent:
                unsent = unsent[self._input.write(unsent) :]
        while b"\n" not in answer.lstrip():
            if not (part := self._output.read(LONGEST_ANSWER)):
                raise self._fault(
                    f"took more than {seconds:g} seconds over a move (does it flush its output?)"
                    if self._late
                    else None
                )
            if len(answer := answer + part) > LONGEST_ANSWER:
                raise self._fault(f"wrote over {LONGEST_ANSWER:,} bytes for one move")
        self._deadline = None
        answer, _, surplus = answer.lstrip().partition(b"\n")
        self._refuse_surplus(surplus, answer + b"\n")
        return answer

    def close(self, seconds: float = SECONDS_TO_END) -> None:
        self._input.close()
        family = self._family()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        self._kill(family)
        self._child.wait()
        self._output.close()
        self._draining.join(SECONDS_TO_END)
        if guard := self._guard:
            self._guard = None
            guard.communicate()

    def _refuse_surplus(self, surplus: bytes, answer: bytes = b"") -> None:
        """Or each later answer would go to the wrong position."""
        if surplus.strip():
            text = (answer + surplus)[:80].decode(errors="replace")
            raise self._fault(f"wrote more than one line for a move: {text!r}")

    def _fault(self, cause: str | None) -> ProgramFault:
        self.close(0 if cause else SECONDS_TO_END)
        cause = cause or f"ended with status {self._child.returncode} before it answered"
        errors = self._errors.decode(errors="replace").strip()
        return ProgramFault(cause + (f"; its errors end with {errors!r}" if errors else ""))

    def _family(self) -> list[psutil.Process]:
        if self._child.poll() is None:
            with suppress(psutil.Error):
                return psutil.Process(self._child.pid).children(recursive=True)
        return []

    def _kill(self, family: Sequence[psutil.Process]) -> None:
        self._child.kill()
        for process in family:  # those too that left the group
            with suppress(psutil.Error):
                process.kill()
        if guard := self._guard:
            with suppress(OSError):
                os.killpg(guard.pid, signal.SIGKILL)

    def _watch(self) -> None:
        """Killing it is what ends a read or a write that would wait for ever."""
        while self._child.poll() is None and not self._late:
            time.sleep(0.02)
            deadline = self._deadline
            self._late = deadline is not None and time.monotonic() > deadline
        self._kill(self._family())

    def _drain_errors(self) -> None:
        assert self._child.stderr
        with self._child.stderr as errors:
            while part := errors.read(LONGEST_ANSWER):
                self._errors = (self._errors + part)[-KEPT_OF_ERRORS:]
