"""A round robin on duplicate deals."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, combinations, pairwise
from math import inf
from typing import TYPE_CHECKING, Any

from envs import BadInput
from envs.checks.errors import unknown
from kkota.arena import duplicate
from kkota.arena.duplicate import SEATINGS, Conditions, MatchChunk, default_seating, play_chunk
from kkota.arena.entrants import Provenance
from kkota.arena.job import Job, Outcome, Played, Task
from kkota.arena.replaying import Sample
from kkota.arena.results import DealFile, Standings
from kkota.arena.summary import MatchTally, Summary

if TYPE_CHECKING:
    from kkota.reports.report import ResultsReport


@dataclass(frozen=True)
class Matches(Job[MatchChunk, Outcome]):
    """A job whose line-ups are duplicate matches."""

    seating: str
    save_deals: bool = False

    chunk_class = MatchChunk

    def settings(self) -> dict[str, Any]:
        deal_set = self.conditions.deal_set
        own = {"seating": self.seating, "save_deals": self.save_deals}
        return own | {"deal_file": deal_set and deal_set.digest()}

    def measures(self, task: Task) -> object:
        return self.seating

    def is_whole(self, chunk: MatchChunk) -> bool:
        return len(chunk.games) > 0 or not self.save_deals

    def play(self, task: Task, sample: Sample) -> MatchChunk:
        players, span = self.players(task), task.span
        return play_chunk(self.conditions, self.seating, players, span, self.save_deals, sample)


@dataclass(frozen=True)
class Tournament(Matches[Standings]):
    _stops: dict[tuple[int, ...], int] = field(default_factory=dict, init=False)  # in deals

    def lineups(self) -> list[tuple[int, ...]]:
        return list(combinations(range(len(self.entrants)), 2))

    def without(self, failed: Collection[int]) -> "Tournament | None":
        left = self.entrants_but(failed)
        return replace(self, entrants=left) if len(left) > 1 else None

    def tasks(self, first: int = 0, end: int | None = None) -> Iterator[list[Task]]:
        for tasks in super().tasks(first, end):
            if playing := [t for t in tasks if t.span.first < self._stops.get(t.entrants, inf)]:
                yield playing

    def rounds(self, played: Played[MatchChunk]) -> Iterator[tuple[Iterable[Task], int]]:
        tallies = {pair: MatchTally(self.schedule) for pair in self.lineups()}
        for first, look in pairwise([0, *self.schedule.looks]):
            yield self.round(tallies, first, look)
            if look < self.schedule.deals:
                for task in chain.from_iterable(self.tasks(first, look)):
                    tallies[task.entrants].add(played(task).results)
                self._stops.update({pair: look for pair in tallies if tallies[pair].points.decided})
                tallies = {pair: tallies[pair] for pair in tallies if pair not in self._stops}

    def results(self, played: Played[MatchChunk], facts: Provenance) -> Standings:
        pairs, deal_set = [(a, b) for a, b in self.lineups()], self.conditions.deal_set
        summary = Summary(self.conditions.game, self.entrants, pairs, self.schedule)
        for tasks in self.tasks():
            summary.add((((t.entrants[0], t.entrants[1]), played(t)) for t in tasks), self.seating)
        return Standings(
            **vars(facts),
            seating=self.seating,
            until_decided=self.schedule.until_decided,
            save_deals=self.save_deals,
            deal_file=DealFile(deal_set.name, deal_set.digest()) if deal_set else None,
            **summary.standings(),
        )

    def report(self, results: Standings, played: Played[MatchChunk]) -> "ResultsReport":
        from kkota.arena.report import report_of  # Matplotlib is slow to load

        games = {"games.jsonl": self._games(results, played)} if self.save_deals else {}
        return report_of(results)._replace(attachments=games)

    def _games(self, results: Standings, played: Played[MatchChunk]) -> Iterator[bytes]:
        for match in results.matches:
            pair = match.a_index, match.b_index
            for span in self.schedule.spans(0, match.deals):
                games = duplicate.from_bytes(played(Task(pair, span)).games)
                named = duplicate.with_names(games, [results.names[i] for i in pair])
                yield duplicate.as_bytes(named).tobytes()


def checked_seating(conditions: Conditions, seating: str | None, series: int | None = None) -> str:
    default = default_seating(conditions.game, conditions.rules)
    if seating is not None and seating not in SEATINGS:
        raise unknown("seating", seating, SEATINGS)
    if seating == "sides" != default:
        raise BadInput(
            "the seating sides needs sides that are dealt, and the auction decides them:"
            " use solo, or --rule bidding=false"
        )
    if series and not conditions.seats_keep_sides():
        if seating == "sides":
            raise BadInput(
                "a series keeps its seats while the sides change, so its seating is solo"
            )
        return "solo"
    return seating or default
