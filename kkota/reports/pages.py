"""Self-contained HTML reports. The templates escape all text, and plots are embedded images."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kkota.reports.statistics import Interval
from kkota.reports.tables import shown
from kkota.terminal import printable, quoted

BLUE, ORANGE = "#1f6fb2", "#d9730d"


def new_plot(
    width: float = 7.5, height: float = 3.6, columns: int = 1
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    plots = list(figure.subplots(1, columns, squeeze=False)[0])
    for axes in plots:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure, plots


def plot_label(text: str, longest: int = 40) -> str:
    """Matplotlib reads `$` as mathematics, and leaves a label with a first `_` out of a legend."""
    short = text if len(text) <= longest else "..." + text[3 - longest :]
    text = printable(short).replace("$", r"\$")
    return " " + text if text.startswith("_") else text


def means_of(intervals: Sequence[Interval]) -> list[float]:
    return [interval.centre for interval in intervals]


def margins(intervals: Sequence[Interval]) -> list[list[float]]:
    """Error bars as Matplotlib takes them: below the means, then above."""
    ends = [(i.centre, i.low, i.high) for i in intervals]
    below = [0 if low is None else mean - low for mean, low, _ in ends]
    return [below, [0 if high is None else high - mean for mean, _, high in ends]]


def plot_intervals(
    axes: Axes, xs: Sequence[float], intervals: Sequence[Interval], **style: Any
) -> None:
    axes.errorbar(xs, means_of(intervals), margins(intervals), fmt="o-", **style)


def png(figure: Figure) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables still show such names
        figure.savefig(content, format="png", dpi=130, metadata={"Software": None})
    return content.getvalue()


def _data_uri(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(png(figure)).decode()


def heat_map(
    names: Sequence[str], cells: Sequence[Sequence[Interval | None]], word: str
) -> dict[str, Any]:
    """For the macro: blue is a gain and orange a loss. On a phone, `word` comes before a column."""
    widest = max([abs(cell.centre) for row in cells for cell in row if cell] + [1e-9])

    def cell(interval: Interval | None) -> dict[str, Any]:
        if interval is None or interval.mean is None:
            return {"text": "", "colour": "transparent", "decided": False}
        depth = interval.mean / widest
        colour = (BLUE if depth > 0 else ORANGE) + f"{int(abs(depth) * 130):02x}"
        return {"text": shown(interval, "points"), "colour": colour, "decided": interval.decided}

    rows = [[cell(interval) for interval in row] for row in cells]
    return {"names": names, "word": word, "rows": rows}


def command_line(command: str, *words: object, rules: Mapping[str, Any] = {}) -> str:
    for key, value in rules.items():
        words += "--rule", f"{key}={str(value).lower()}"
    return " ".join(["kkota", command, *(printable(quoted(word)) for word in words)])


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_uri"] = _data_uri
    return environment.get_template(template).render(**values)
