"""What an agent's process is given of our environment, and where its printing goes."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from envs import BadInput

LONGEST_LOG = 1 << 20  # bytes
SHOWN = 2000  # characters, where there is no log
REPEATABLE = {"PYTHONHASHSEED": "0"}  # or the order of a set would differ in each process
_NEEDED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG(UAGE)?|LC_\w+|TZ|TERM|TMP(DIR)?|TEMP|XDG_\w+_HOME"
    r"|(DY)?LD_LIBRARY_PATH|PYTHON(PATH|HOME|UNBUFFERED|UTF8|HASHSEED)|VIRTUAL_ENV|CONDA_PREFIX"
    r"|PYENV_(ROOT|VERSION)|NODE_PATH|JAVA_HOME|CLASSPATH|CUDA_VISIBLE_DEVICES|\w+_NUM_THREADS"
    r"|KKOTA_CACHE_DIR|NUMBA_\w+"
    r"|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERPROFILE|(LOCAL)?APPDATA"
)
_CREDENTIAL = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|^OPENAI_|^AWS_|KEYS?(_|$)|TOKEN(_|$)"
    r"|(^|_)(AUTH|AUTHORIZATION|PASS|\w+_PWD|PAT|DSN|JWT|HEADERS|CONNECTION_STRING)(_|$)"
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s]*@")


def without(text: str, secrets: Iterable[str]) -> str:
    for secret in filter(None, secrets):
        text = text.replace(secret, "[the key]")
    return text


class Surroundings:
    """`pass_env` names the variables that the agent gets besides, with a `+` between them."""

    def __init__(self, pass_env: object = "") -> None:
        self.folder, self.named = Path.cwd(), str(pass_env).replace("+", " ").split()
        self.log: Path | None = None
        self._shown, self._held = 0, list[str]()
        self.holds = False  # while it is not yet known whether there is a log
        if not all(name in os.environ for name in self.named):  # it may be a key: do not repeat it
            raise BadInput("pass_env must name environment variables that are set, as in A or A+B")

    def for_program(self) -> dict[str, str]:
        given = os.environ.items()
        return REPEATABLE | {k: v for k, v in given if k in self.named or _NEEDED.fullmatch(k)}

    def for_class(self) -> dict[str, str]:
        """Python's libraries take their settings from many variables, so only credentials go."""
        return REPEATABLE | {
            name: value
            for name, value in os.environ.items()
            if name in self.named
            or not (_CREDENTIAL.search(name.upper()) or _PASSWORD_IN_URL.search(value))
        }

    def redacted(self, text: str) -> str:
        values = (os.environ.get(name, "") for name in self.named)
        return without(text, (value for value in values if len(value) >= 8))

    def release(self) -> None:
        self.holds, held, self._held = False, "".join(self._held), []
        if held:
            self.show(held)

    def show(self, printed: str) -> None:
        if self.holds:
            self._held += [printed] * (len(self._held) < 100)
        elif self.log is not None:
            with suppress(OSError):  # a Ray node may not have the folder
                self.log.parent.mkdir(exist_ok=True)
                with self.log.open("a", encoding="utf-8") as log:
                    log.write(printed[: max(0, LONGEST_LOG - log.tell())])
        elif (room := SHOWN - self._shown) > 0:
            self._shown += len(printed)
            text = "".join(c for c in printed[:room] if c.isprintable() or c in "\n\t")
            end = "\n[The agent's further printing is not shown.]\n" * (self._shown >= SHOWN)
            print(text, end=end, file=sys.stderr)
