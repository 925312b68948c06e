"""What a command shows of its results, in the terminal and in its folder."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from envs import get_game
from kkota.reports import pages
from kkota.reports.tables import Table, print_report
from kkota.terminal import say


class ResultsReport(NamedTuple):
    kind: str  # the name of its page's template
    results: Any
    verdict: str
    tables: Sequence[Table]
    command: str  # the one that repeats the results
    values: Mapping[str, Any]  # what else the template shows
    for_papers: str  # the table that is also written as Markdown and LaTeX
    notes: Sequence[str] = ()  # printed before the verdict
    unprinted: Collection[str] = ()  # tables that are too long for a terminal
    attachments: Mapping[str, Any] = {}  # other files, by name

    def print(self, folder: Path | None) -> None:
        tables = (table for table in self.tables if table.name not in self.unprinted)
        print_report(tables, *self.notes, self.verdict)
        if folder:
            say(f"The full report is {folder / 'report.html'}")

    def files(self) -> dict[str, Any]:
        """By name. One that these results lack is None, so that an earlier one does not stay."""
        tables = {table.name: table for table in self.tables}
        files: dict[str, Any] = {
            f"{t.name}.csv": t.to_csv() if t.rows else None for t in self.tables
        }
        files[f"{self.for_papers}.md"] = tables[self.for_papers].to_markdown()
        files[f"{self.for_papers}.tex"] = tables[self.for_papers].to_latex()
        values = {**self._asdict(), **self.values, "tables": tables}
        files["report.html"] = pages.render(
            f"{self.kind}.html", game=get_game(self.results.game), **values
        )
        for name, content in self.attachments.items():
            files[name] = pages.png(content) if isinstance(content, Figure) else content
        return files
