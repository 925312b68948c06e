"""A study's results as records. docs/files.md has them as `results.json` holds them."""

from dataclasses import dataclass

from kkota.arena.entrants import Entry, Provenance
from kkota.arena.results import AgentInterval
from kkota.reports.statistics import Interval

SIGNAL_VERDICTS = ("no signal found", "tells; no response found", "tells, and is heard")

Matrix = list[list[Interval]]  # by agent and partner


@dataclass(frozen=True)
class Cooperation:
    agent: str
    measure: str
    stage: str
    partner: Interval
    partner_chances: int
    opponent: Interval
    opponent_chances: int
    preference: Interval | None
    preference_chances: int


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
    strength_difference: Interval
    convention: Interval | None  # withheld where the two differ too much in strength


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
class Team:
    agent: str
    partner: str | None  # or else the strangers
    score: Interval
    behind: Interval | None  # the best team's lead over it, deal by deal

    @property
    def name(self) -> str:
        return self.agent if self.partner is None else f"{self.agent} with {self.partner}"


@dataclass(frozen=True)
class Signal:
    agent: str
    choice: str
    chances: int
    when_red: Interval
    when_black: Interval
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
    ranking: list[Team]  # the best first
    signals: list[Signal]
    cooperation: list[Cooperation]
    beliefs: list[Belief]
    notes: list[str]

    @property
    def everyone(self) -> list[Entry]:
        return [*self.agents, *self.partners, self.opponent]
