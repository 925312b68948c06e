"""What a job that plays deals must say about itself. `jobs.py` runs one."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from agents.player import Player
from kkota.arena.duplicate import Conditions
from kkota.arena.entering import MOST_AWAKE
from kkota.arena.entrants import Entrant, Provenance
from kkota.arena.replaying import Sample
from kkota.arena.schedule import CHUNK, Schedule, Span

if TYPE_CHECKING:  # Matplotlib is slow to load
    from kkota.reports.report import ResultsReport

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome", bound=Provenance)
Lineup = tuple[int, ...]  # the index of an entrant for each controller


class Task(NamedTuple):
    entrants: Lineup
    span: Span


Played = Callable[[Task], Chunk]


def short_hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:14]


@dataclass(frozen=True)
class Job(ABC, Generic[Chunk, Outcome]):
    """Each line-up plays the same deals, a chunk at a time. A chunk is a dataclass of arrays."""

    conditions: Conditions
    entrants: Sequence[Entrant]
    schedule: Schedule

    chunk_class: ClassVar[type[Any]]
    on_failure: ClassVar[str] = "The others cannot go on alone"

    @abstractmethod
    def lineups(self) -> list[Lineup]: ...

    @abstractmethod
    def play(self, task: Task, sample: Sample) -> Chunk: ...

    @abstractmethod
    def results(self, played: Played[Chunk], facts: Provenance) -> Outcome:
        """A dataclass of what `results.json` holds."""

    @abstractmethod
    def report(self, results: Outcome, played: Played[Chunk]) -> "ResultsReport": ...

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Its own, for its plan."""

    @abstractmethod
    def measures(self, task: Task) -> object:
        """What decides a chunk, besides its agents, rules, seed and deals."""

    def is_whole(self, chunk: Chunk) -> bool:
        """Whether a stored chunk has all that this job wants of it."""
        return True

    def cast(self) -> dict[str, Sequence[Entrant]]:
        """The entrants, by the key of the results that lists them."""
        return {"agents": self.entrants}

    def without(self, failed: Collection[int]) -> "Job[Chunk, Outcome] | None":
        """The job of the other entrants, if they have one."""
        return None

    def players(self, task: Task) -> list[Player]:
        return [self.entrants[index].player for index in task.entrants]

    def entrants_but(self, failed: Collection[int]) -> list[Entrant]:
        return [entrant for index, entrant in enumerate(self.entrants) if index not in failed]

    def tasks(self, first: int = 0, end: int | None = None) -> Iterator[list[Task]]:
        """By chunk, then line-up. The largest plan has millions, so they are made as needed."""
        lineups = self.lineups()
        for span in self.schedule.spans(first, end):
            yield [Task(lineup, span) for lineup in lineups]

    def rounds(self, played: Played[Chunk]) -> Iterator[tuple[Iterable[Task], int]]:
        """Tasks, and how many. Each round is played before the next is asked for."""
        yield self.round(self.lineups(), 0, None)

    def round(
        self, lineups: Collection[Lineup], first: int, end: int | None
    ) -> tuple[Iterable[Task], int]:
        """A few agents meet all the others before the next few do, so that those stay awake."""
        spans = self.schedule.spans(first, end)
        ordered = sorted(lineups, key=lambda one: (one[0] // (MOST_AWAKE - 3), one[::-1]))
        return (Task(one, span) for one in ordered for span in spans), len(ordered) * len(spans)

    def key(self, task: Task) -> str:
        """The store's. It has nothing of the rest of the plan, so any job can use the chunk."""
        (first, deals, _), deal_set = task.span, self.conditions.deal_set
        own_deals = deal_set and deal_set.digest(first, first + deals)
        rest = short_hash(self._terms_of(task), self.measures(task), own_deals)
        return f"{self._tokens(task)}_{first}-{deals}-{rest}"

    def ledger_name(self, task: Task, controller: int) -> str:
        """The same for more deals of the chunk, since those repeat its prompts."""
        chunk, terms = task.span.first // CHUNK, self._terms_of(task)
        return f"{self._tokens(task)}_{chunk}-{terms}-{controller}.jsonl"

    def _terms_of(self, task: Task) -> str:
        return short_hash(self._terms, task.span.series) if task.span.series else self._terms

    def _tokens(self, task: Task) -> str:
        return "-".join(self.entrants[index].token for index in task.entrants)

    @cached_property
    def _terms(self) -> str:
        """An option at its default is left out, so that a game can gain options."""
        game, rules, seed, stream, _ = self.conditions
        return short_hash(
            game.name, sorted(game.changed_rules(game.rules(rules)).items()), seed, stream
        )
