"""The manual's pages, their blocks of code and their commands."""

import re
import shlex

from tests.helpers import ROOT

PAGES = [
    "README.md",
    "CHANGELOG.md",
    *(
        page.relative_to(ROOT).as_posix()
        for pattern in ("agents/pretrained/**/README.md", "docs/*.md")
        for page in sorted(ROOT.glob(pattern))
    ),
]
BLOCK = re.compile(r"^```(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks_in(page):
    """Each one's language and code."""
    return BLOCK.findall(text_of(page))


def file_named_in(code):
    """The file that a block's first line names, if any, and the rest of the block."""
    found = re.match(r"# (\S+\.py)\n", code)
    return (found[1], code[found.end() :]) if found else (None, code)


def commands_in(language, code):
    """Each as its words, without any variables that it sets first."""
    if language not in ("sh", "bat"):
        return []
    code = code.replace("\\", "/") if language == "bat" else code.replace("\\\n", "")
    lines = (re.sub(r"^([A-Z_]+=\S+ )+", "", line) for line in code.splitlines())
    return [shlex.split(line, comments=True) for line in lines]
