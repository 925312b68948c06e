"""A study's results as records. docs/files.md has them as `results.json` holds them."""

from dataclasses import dataclass, field

from kkota.arena.entrants import Entry, Provenance
from kkota.arena.results import AgentInterval, OverSeries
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
class WithPartner(OverSeries):
    partner: str
    score: Interval
    reference: Interval | None  # what an agent that was trained for this partner gets
    shortfall: Interval | None


@dataclass(frozen=True)
class AdHoc(OverSeries):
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
    difference: Interval
    bits: float
    tells: bool
    response: Interval
    heard: bool
    when_red: Interval | None = None
    when_black: Interval | None = None
    when_strong: Interval | None = None  # these two where the sides are no secret
    when_weak: Interval | None = None

    @property
    def verdict(self) -> str:
        return SIGNAL_VERDICTS[self.tells + self.heard]


@dataclass(frozen=True)
class StudyResults(Provenance):
    """A study of series has only the scores with each partner."""

    opponent: Entry
    partners: list[Entry]
    deals_with_pairs: int
    ad_hoc: list[AdHoc]
    ranking: list[Team]  # the best first
    notes: list[str]
    cross_play: Matrix
    cross_play_against_lone: Matrix | None = None
    gap: Interval | None = None
    gaps: list[AgentInterval] = field(default_factory=list)
    pairs: list[PairCost] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    cooperation: list[Cooperation] = field(default_factory=list)
    beliefs: list[Belief] = field(default_factory=list)
    seating: str | None = None  # of a series

    @property
    def everyone(self) -> list[Entry]:
        return [*self.agents, *self.partners, *[self.opponent] * (self.seating != "guest")]
