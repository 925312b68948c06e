"""The manual as a site: `sphinx-build -W -c docs . build/docs`, from the repository's root.

The root is the source folder, so that the pages' links work both here and on a forge.
"""

import re
import shutil
import sys
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

# Some exports are imported on first use, and autodoc sees only those that are there.
for package in map(import_module, ("envs", "agents", "kkota")):
    vars(package).update({name: getattr(package, name) for name in package.__all__})

project = html_title = "Kkota"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "agents/pretrained/**README.md"]
exclude_patterns = [".*", "build", "results", "runs", "sweeps", "examples"]  # not even walked

myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3

default_role = "literal"  # docstrings mark code as Markdown does
autodoc_default_options = {"members": True, "exclude-members": "model_config"}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # they name internal aliases
napoleon_use_ivar = True
napoleon_attr_annotations = napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False


def write_formula(writer: Any, node: nodes.Element) -> None:
    """As MathML, which browsers draw with no script and no download."""
    if isinstance(node, nodes.math_block):
        writer.body.append(f'<div class="formula">{convert(node.astext(), display="block")}</div>')
    else:
        writer.body.append(convert(node.astext()))
    raise nodes.SkipNode


def drop_colons(app: Sphinx, what: str, name: str, value: Any, _: Any, lines: list[str]) -> None:
    """Napoleon takes all before a property's first colon for the name of its type."""
    if what in ("property", "attribute") and lines:
        lines[0] = lines[0].replace(": ", ", ")


def hide_fields(app: Sphinx, what: str, name: str, value: Any, *_: Any) -> Any:
    """Users are given these records and do not make them, and some of their fields are internal."""
    return ("", None) if is_dataclass(value) else None


def keep_intervals_whole(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = source[0].replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")


def add_sidebar(app: Sphinx, page: str, source: list[str]) -> None:
    """From the README's table of pages, so that there is one list of them."""
    if page == root_doc:
        rows = re.findall(r"^\| \[(.+?)\]\((\S+)\.md\) \|", source[0], re.MULTILINE)
        entries = "\n".join(f"{title} <{path}>" for title, path in rows)
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{entries}\n```\n"


def add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.name == "html":
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("autodoc-process-docstring", drop_colons, priority=0)
    app.connect("autodoc-process-signature", hide_fields)
    app.connect("source-read", keep_intervals_whole)
    app.connect("source-read", add_sidebar)
    app.connect("build-finished", add_index)
