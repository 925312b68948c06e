"""A study's results as records. docs/files.md has them as `results.json` holds them."""

from dataclasses import dataclass
from typing import Annotated

from kkota.arena.entrants import Entry, Provenance
from kkota.arena.results import AgentInterval
from kkota.reports.statistics import Interval
from kkota.reports.tables import Column, Rate

SIGNAL_VERDICTS = ("no signal found", "tells; no response found", "tells, and is heard")

Matrix = list[list[Interval]]  # by agent and partner


@dataclass(frozen=True)
class Cooperation:
    agent: str
    measure: str
    stage: str
    partner: Rate
    partner_chances: int
    opponent: Rate
    opponent_chances: int
    preference: Interval | None
    preference_chances: Annotated[int, Column("positions", "count")]


@dataclass(frozen=True)
class BeliefScore:
    agent: Interval
    counting: Interval
    difference: Interval


@dataclass(frozen=True)
class BeliefScores:
    judgements: int
    accuracy: BeliefScore
    brier: BeliefScore
    log_loss: BeliefScore


@dataclass(frozen=True)
class BeliefStage(BeliefScores):
    cards_played: int


@dataclass(frozen=True)
class CalibrationBin:
    said: float
    true: Interval
    judgements: int


@dataclass(frozen=True)
class Belief:
    agent: str
    overall: BeliefScores
    by_cards_played: list[BeliefStage]
    calibration: dict[str, list[CalibrationBin]]  # by source


@dataclass(frozen=True)
class PairCost:
    a: str
    b: str
    gap: Interval
    strength_difference: Annotated[Interval, Column("a's lead in strength", "points")]
    # Withheld where the two differ too much in strength.
    convention: Annotated[Interval | None, Column("cost of conventions", "points")]


@dataclass(frozen=True)
class WithPartner:
    partner: str
    score: Interval
    reference: Interval | None  # what an agent that was trained for this partner gets
    shortfall: Interval | None


@dataclass(frozen=True)
class AdHoc:
    agent: str
    score: Interval
    reference: Interval | None
    shortfall: Interval | None
    by_partner: list[WithPartner]


@dataclass(frozen=True)
class Signal:
    agent: str
    choice: str
    chances: int
    when_red: Annotated[Interval, Column("as red", "rate")]
    when_black: Annotated[Interval, Column("as black", "rate")]
    difference: Interval
    bits: float
    tells: bool
    response: Interval
    heard: bool

    @property
    def verdict(self) -> str:
        return SIGNAL_VERDICTS[self.tells + self.heard]


@dataclass(frozen=True)
class StudyResults(Provenance):
    opponent: Entry
    cross_play: Matrix
    cross_play_against_lone: Matrix | None
    deals_with_pairs: int
    gap: Interval | None
    gaps: list[AgentInterval]
    pairs: list[PairCost]
    partners: list[Entry]
    ad_hoc: list[AdHoc]
    signals: list[Signal]
    cooperation: list[Cooperation]
    beliefs: list[Belief]
    notes: list[str]

    @property
    def everyone(self) -> list[Entry]:
        return [*self.agents, *self.partners, self.opponent]
