"""Going on with a sweep. It may gain values and seeds, and never loses what it has reported."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from envs import BadInput
from kkota.arena import store
from kkota.sweeps.plan import Plan, Run, Setting, checked_vary, has_trained, joined_values
from kkota.training import start
from kkota.training.config import changed, flattened
from kkota.training.places import Places


def _reported(folder: Path) -> tuple[list[dict[str, Any]], list[int], int]:
    """The settings' changes, the seeds and the deals of its results, if it has any."""
    with suppress(BadInput, KeyError, TypeError):
        results = store.read_results(folder / store.RESULTS)
        return [one["changes"] for one in results["settings"]], results["seeds"], results["deals"]
    return [], [], 0


def continued(folder: Path, earlier: Plan, given: Plan, places: Places, resume: bool) -> Plan:
    """`--resume` keeps every earlier value. A repeated command drops those never reported."""
    stored = {"shared": earlier.shared, "vary": earlier.vary}
    typed = places.adopted({"shared": given.shared, "vary": given.vary}, stored)
    shared, vary, began = (
        typed["shared"],
        typed["vary"],
        any(map(has_trained, folder.glob("runs/*/*"))),
    )
    for key in vary.keys() - earlier.vary.keys() if began else ():
        raise BadInput(f"the sweep {folder} does not vary {key}: choose another --out")
    reported = _reported(folder)[0]
    for key, values in earlier.vary.items():
        kept = values if resume else [changes[key] for changes in reported if key in changes]
        vary[key] = joined_values(values, vary.get(key, ()), kept)
        if began and not vary[key]:
            raise BadInput(f"the sweep {folder} varies {key}: give its values, or another --out")
    vary = checked_vary({key: vary[key] for key in (*earlier.vary, *vary) if vary[key]})
    defaults = earlier.defaults if began else None
    if resume:
        shared = changed(earlier.shared, dict(flattened(shared)))
        return replace(earlier, shared=shared, vary=vary, defaults=defaults)
    places.copies = None  # a repeated command means today's agents
    return replace(given, shared=shared, vary=vary, defaults=defaults)


def require_naming(folder: Path, plan: Plan, runs: Sequence[Run]) -> None:
    for run in runs:
        for key, name in start.unnamed_code(run.config, run.objects):
            flag = "--vary" if key in plan.vary else "--set"
            raise BadInput(
                f"the sweep {folder} needs {name} in its {key}, and opening a file runs no code."
                f" If you trust it, give its {flag} of {key} again"
            )


def refuse_less(folder: Path, plan: Plan, grid: Sequence[Setting]) -> None:
    _, seeds, deals = _reported(folder)
    if plan.deals < deals or not set(seeds) <= {run.config.seed for run in grid[0].runs}:
        raise BadInput(
            f"{folder} holds results for the seeds {seeds[0]} to {seeds[-1]} on {deals:,} deals:"
            " ask for at least those, or choose another --out"
        )
