"""Results as tables, which the terminal, the CSV files and the report all show."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, takewhile
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, get_type_hints

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from kkota import terminal
from kkota.reports.statistics import Interval

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
LOPSIDED = 0.1  # an interval's arms differ by more than this share of the longer

LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # or they would belong to the line break before
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


class Column(NamedTuple):
    heading: str
    style: str = "text"  # or "count"; or, for intervals, "points", "rate" or "number"

    @property
    def wide(self) -> bool:
        return self.style not in ("text", "count")


Rate = Annotated[Interval, Column("", "rate")]  # a record's field that is a share, not points
STYLES = {str: "text", int: "count", float: "number"}


def columns(*texts: str, **styles: str) -> list[Column]:
    """Columns of text, and then others with their styles. A `_` in a keyword is a space."""
    return [*map(Column, texts), *(Column(k.replace("_", " "), v) for k, v in styles.items())]


class Table(NamedTuple):
    name: str  # of its CSV file
    title: str
    note: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of(
        cls, kind: type, records: Iterable[Any], name: str, title: str, note: str, *fields: str
    ) -> "Table":
        """Some fields of a dataclass, or else all. A property is shown as text.

        A field's name and type give its column, unless the type is annotated with a `Column`.
        """
        hints = get_type_hints(kind, include_extras=True)
        fields, found = fields or tuple(hints), []
        for field in fields:
            hint = hints.get(field, str)
            heading, style = getattr(hint, "__metadata__", [("", STYLES.get(hint, "points"))])[-1]
            found.append(Column(heading or field.replace("_", " "), style))
        return cls(name, title, note, found, list(map(attrgetter(*fields), records)))

    def shown_rows(self) -> list[list[str]]:
        return [
            [shown(v, c.style) for v, c in zip(row, self.columns, strict=True)] for row in self.rows
        ]

    def print(self) -> None:
        if not self.rows:
            return
        names = len(list(takewhile(lambda column: column.style == "text", self.columns)))
        head, *rows = self._escaped(str)
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for index, heading in enumerate(map(Text, head)):  # as Text, nothing is read as markup
            table.add_column(heading, justify="left" if index < names else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        terminal.say("")
        terminal.say(self.title)
        Console(width=None if sys.stdout.isatty() else 240).print(table)

    def _escaped(self, escape: Callable[[str], str]) -> list[list[str]]:
        rows = [[column.heading for column in self.columns], *self.shown_rows()]
        return [[escape(terminal.printable(cell)) for cell in row] for row in rows]

    def to_markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"[][\\`*_|<>&~$!@:]", r"\\\g<0>", text)

        head, *rows = self._escaped(escape)
        rule = ["---" if column.style == "text" else "--:" for column in self.columns]
        lines = (f"| {' | '.join(row)} |" for row in (head, rule, *rows))
        return "\n".join([f"{escape(self.title)}.", "", *lines, ""])

    def to_latex(self) -> str:
        """It needs no package."""

        def escape(text: str) -> str:
            return re.sub(r"(?<![^ }])-(?=\d)", "$-$", text.translate(LATEX))

        head, *rows = (" & ".join(row) + r" \\" for row in self._escaped(escape))
        sides = "".join("l" if column.style == "text" else "r" for column in self.columns)
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape(terminal.printable(self.title))}.}}",
            rf"\begin{{tabular}}{{{sides}}}",
            *(r"\hline", head, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join([*lines, ""])

    def to_csv(self) -> str:
        """An interval takes three columns."""
        text = io.StringIO()
        writer = csv.writer(text)
        ends = {True: ("", "_low", "_high"), False: ("",)}
        writer.writerow(c.heading.replace(" ", "_") + e for c in self.columns for e in ends[c.wide])
        for row in self.rows:
            cells = (_cells(v, c.wide) for v, c in zip(row, self.columns, strict=True))
            writer.writerow(chain.from_iterable(cells))
        return text.getvalue()


def _cells(value: Any, wide: bool) -> Iterable[Any]:
    if wide:
        interval = value if isinstance(value, Interval) else Interval(value)
        return interval.mean, interval.low, interval.high
    # A spreadsheet would run such a name as a formula.
    is_formula = isinstance(value, str) and (
        value.startswith(FORMULA_STARTS) or value.lstrip().startswith(FORMULA_STARTS)
    )
    return ["'" + value if is_formula else value]


def shown(value: Any, style: str, decimals: int = 3) -> str:
    """An interval is `mean ± arm`, or `mean [low, high]` where that would misplace an end."""
    if style == "text":
        return str(value)
    interval = value if isinstance(value, Interval) else Interval(value)
    mean, low, high, arm = interval.mean, interval.low, interval.high, interval.margin
    if mean is None:
        return "-"
    if style == "count":
        return f"{mean:,}"

    def number(value: float) -> str:
        return f"{round(value, decimals) + 0.0:{'+' * (style == 'points')}.{decimals}f}"  # never -0

    if low is None or high is None or arm is None:
        return number(mean)
    decided = interval.decided and style != "rate"
    while decided and not round(min(abs(low), abs(high)), decimals):
        decimals += 1  # or the nearer end would look like zero
    centre, reach = abs(round(mean, decimals)), round(arm, decimals)
    faithful = reach <= centre <= 1 - reach if style == "rate" else (reach < centre) == decided
    if faithful and abs(high + low - 2 * mean) <= max(LOPSIDED * arm, 0.5 / 10**decimals):
        return f"{number(mean)} ± {arm:.{decimals}f}"
    return f"{number(mean)} [{number(low)}, {number(high)}]"


def print_report(tables: Iterable[Table], *lines: str) -> None:
    """The tables, and under them what they show in words."""
    for table in tables:
        table.print()
    for line in ("", *lines):
        terminal.say(line)
