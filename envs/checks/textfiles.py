"""Text files as people save them, read within limits."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from envs.checks import limits
from envs.checks.errors import BadInput, NewerFormat, brief

_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|\'[^\'\n]*+\'|#[^\n]*+')


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """UTF-8, or UTF-16 with a byte-order mark, with any line ending."""
    try:
        with open(path, "rb") as raw:
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            with io.TextIOWrapper(raw, encoding="utf-16" if wide else "utf-8-sig") as text:
                yield text
    except UnicodeError:
        raise BadInput(f"{path} is not text in UTF-8") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def read_text(path: str | Path, limit: int = limits.FILE_BYTES) -> str:
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit:,} bytes")
    return text


def without_text(text: str) -> str:
    """JSON or TOML, less its quoted text and its comments."""
    return _QUOTED.sub("", text)


def check_nesting(text: str) -> None:
    """Parsers of JSON and TOML recurse, so brackets are counted first."""
    depth = 0
    for bracket in re.findall(r"[][{}]", without_text(text)):
        depth += 1 if bracket in "[{" else -1
        if depth > limits.NESTING:
            raise BadInput(f"brackets are nested deeper than the limit of {limits.NESTING}")


def fold_keys(pairs: Any) -> dict[str, Any]:
    """A dict with its keys in lower case. Two that differ only so are ambiguous."""
    folded = {}
    for key, value in pairs:
        name = key.strip().lower() if isinstance(key, str) else key
        if name in folded:
            raise BadInput(f"the key {brief(name)} is given twice")
        folded[name] = value
    return folded


def parse_json(text: str) -> Any:
    check_nesting(text)
    try:
        return json.loads(text, object_pairs_hook=fold_keys)
    except BadInput:
        raise
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise BadInput(f"not valid JSON at {line}column {error.colno}: {error.msg}") from None
    except ValueError as error:
        raise BadInput(f"not valid JSON: {error}") from None


def read_json_values(path: str | Path) -> Iterator[tuple[str, Any]]:
    """Each with its place: one for each line, or the whole file's, or those of its array."""
    with open_text(path) as file:
        lines = _filled_lines(path, file)
        opening = list(islice(lines, 2))
        starts = [line.rstrip() for _, line in opening]
        whole = "".join(starts).lstrip().startswith("[")
        whole |= len(starts) == 2 and not starts[0].endswith("}") and not starts[1].startswith("{")
        for number, line in () if whole else chain(opening, lines):
            yield f"{path}, line {number}", _parsed(f"{path}, line {number}", line)
    if whole:
        value = _parsed(str(path), read_text(path))
        if isinstance(value, list):
            yield from ((f"{path}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield str(path), value


def _filled_lines(path: str | Path, file: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(file.readline, limits.FILE_BYTES + 1), ""), 1):
        if len(line) > limits.FILE_BYTES:
            raise BadInput(f"{path}, line {number}: longer than {limits.FILE_BYTES:,} bytes")
        if line.strip("\ufeff \t\n"):
            yield number, line.lstrip("\ufeff").rstrip()


def _parsed(place: str, text: str) -> Any:
    try:
        return parse_json(text)
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def check_format(what: str, version: object, newest: int) -> None:
    if type(version) is not int or version < 1:
        raise BadInput(f"the format of {what} must be a whole number from 1, not {brief(version)}")
    if version > newest:
        raise NewerFormat(
            f"{what} has format {brief(version)}, newer than this Kkota's {newest}: upgrade Kkota"
        )
