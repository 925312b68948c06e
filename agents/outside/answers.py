"""Reading the move in a language model's reply. Prose is never searched for cards."""

import re
import unicodedata
from contextlib import suppress

from envs import BadInput, Game

READ_OF_A_REPLY = 20_000  # its last characters
_START = r"(?:^|(?<=[.!?] ))[^\w\n]{0,8}(?:(?:my|the) )?(?:(?:final|best|chosen) )?"
_IS = r"[^\w\n]{0,4}(?::|\bis\b[^\w\n]{0,2}:|\bis\b)"
# The last of the plainest kind that a reply has is the one that counts.
_LEAD_INS = [
    re.compile(pattern, re.I | re.M)
    for pattern in (
        rf"{_START}move[^\w\n]{{0,4}}(?:\bis\b)?[*_ ]{{0,4}}:",
        rf"{_START}(?:move|answer){_IS}|{_START}(?:I(?:'ll| will)? )?(?:play|choose)\b:?",
        rf"\b(?:move|answer){_IS}",
    )
]
_LATEX = re.compile(r"\\(?:boxed|text\w*|math\w+)|\\[()[\],; ]")
_WRAPPING = " \t\r*_`\"'.!<>{}[]$“”。"
# Words after the move, unless they go on with its cards or offer another move.
_REMARK = re.compile(
    r"(?:\(|[,;.。#—–]|\s-\s|//|\b(?=because\b|since\b))"
    r"(?![\W_]*(?:with|plus|and|or|to|through|带))(?=.*(?:[a-z]{3}|[^\x00-\u2fff]))"
)


def said(reply: str) -> str:
    """Without a reasoning model's thinking."""
    return reply.rpartition("</think>")[2].strip()


def move_named(game: Game, reply: str) -> str | None:
    """What follows the last "Move:", or else the last line."""
    text = _LATEX.sub("", unicodedata.normalize("NFKC", said(reply)[-READ_OF_A_REPLY:]))
    found = next(filter(None, (list(lead_in.finditer(text)) for lead_in in _LEAD_INS)), None)
    rest = text[found[-1].end() :] if found else text
    lines = [bare for line in rest.splitlines() if (bare := line.strip(_WRAPPING))] or [""]
    line = lines[0 if found else -1][:200]
    ends = [remark.start() for remark in _REMARK.finditer(line)] if found else []
    for end in (len(line), *reversed(ends)):
        with suppress(BadInput):
            return game.action_name(game.action_id(line[:end].strip(_WRAPPING)))
    return None
