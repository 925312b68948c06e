"""Train and compare agents for Sasaki and Dou Dizhu."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kkota.version import VERSION as __version__

if TYPE_CHECKING:
    from kkota.arena.evaluating import evaluate
    from kkota.arena.store import read_results
    from kkota.coach.reviewing import review
    from kkota.coach.solving import solve
    from kkota.lab.decisions import decisions
    from kkota.lab.study import partnership
    from kkota.portable.exporting import export
    from kkota.suites.benchmarking import benchmark
    from kkota.sweeps.running import sweep
    from kkota.training.callback import Progress
    from kkota.training.exploiting import exploit
    from kkota.training.ladder import ladder
    from kkota.training.run import train

__all__ = [
    "Progress",
    "__version__",
    "benchmark",
    "decisions",
    "evaluate",
    "exploit",
    "export",
    "ladder",
    "partnership",
    "read_results",
    "review",
    "solve",
    "sweep",
    "train",
]

# Imported on first use, so that `kkota --help` needs neither torch nor Numba.
_HOMES = {
    "Progress": "kkota.training.callback",
    "benchmark": "kkota.suites.benchmarking",
    "decisions": "kkota.lab.decisions",
    "evaluate": "kkota.arena.evaluating",
    "exploit": "kkota.training.exploiting",
    "export": "kkota.portable.exporting",
    "ladder": "kkota.training.ladder",
    "partnership": "kkota.lab.study",
    "read_results": "kkota.arena.store",
    "review": "kkota.coach.reviewing",
    "solve": "kkota.coach.solving",
    "sweep": "kkota.sweeps.running",
    "train": "kkota.training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kkota' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
