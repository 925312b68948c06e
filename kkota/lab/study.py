"""A partnership study: every pair of agents as partners, on the same deals."""

from collections.abc import Mapping
from contextlib import ExitStack
from itertools import combinations_with_replacement
from typing import Any

from envs import BadInput, get_game
from kkota import terminal
from kkota.arena import jobs, store
from kkota.arena.duplicate import chunk_sizes
from kkota.arena.entrants import Sources, checked_conditions, checked_deals, enter, provenance
from kkota.arena.tables import csv_files
from kkota.lab import report
from kkota.lab.beliefs import has_belief
from kkota.lab.crossplay import CrossPlay
from kkota.lab.summary import Summary


def partnership(
    game: str,
    agents: Sources,
    *,
    opponent: Any = "rule",
    deals: int = 2000,
    seed: int = 0,
    rules: Mapping[str, Any] | None = None,
    out: store.Out = None,
    move_seconds: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """Return what the study's `results.json` holds. Without `out`, nothing is written."""
    needed = get_game(game).fixed_sides
    conditions = checked_conditions(game, {**needed, **(rules or {})}, seed)
    if not needed.items() <= conditions.rules.items():
        raise BadInput(f"partners must be known from the deal, so the rules need {needed}")
    deals, workers = checked_deals(deals), jobs.checked_workers(workers)
    entrants = enter(agents, conditions, 1, move_seconds)
    (rival,) = enter([opponent], conditions, 1, move_seconds)
    believers = [has_belief(entrant.player, conditions.game) for entrant in entrants]
    job = CrossPlay(conditions, [*entrants, rival], believers)
    pairs = list(combinations_with_replacement(range(len(entrants)), 2))
    by_chunk = [
        [jobs.Task((*pair, len(entrants)), chunk, size) for pair in pairs]
        for chunk, size in enumerate(chunk_sizes(deals))
    ]
    facts = provenance(conditions, deals, entrants) | {"opponent": rival.describe()}
    with ExitStack() as stack:
        connection = jobs.connect(stack, ray, workers)
        kept = stack.enter_context(
            store.opened(out, jobs.plan_of(job, facts, command="partnership"))
        )
        jobs.complete(job, by_chunk, kept, workers, connection, verbose)
        summary = Summary(conditions.game, [entrant.name for entrant in entrants], believers)
        for tasks in by_chunk:
            summary.add((task.entrants, kept.get(jobs.key_of(job, task))) for task in tasks)
        results = {"format": store.FORMAT, **facts, **summary.results()}
        tables = report.tables_of(results)
        if kept.kept:
            kept.finish(results, {**csv_files(tables), "report.html": report.page_of(results)})
    if verbose:
        for table in tables:
            table.print()
        for note in results["notes"]:
            terminal.say(note)
        kept.announce()
    return results
