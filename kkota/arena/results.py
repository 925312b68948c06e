"""A tournament's results as records. docs/files.md has them as `results.json` holds them."""

from dataclasses import dataclass
from typing import Annotated, Any

from kkota.arena.entrants import Provenance
from kkota.reports.statistics import Interval
from kkota.reports.tables import Column, Rate


@dataclass(frozen=True, kw_only=True)
class OverSeries:
    """Results of single deals have neither."""

    by_deal: list[Interval] | None = None  # for each place in a series
    late_gain: Interval | None = None  # the second half of a series, less the first


@dataclass(frozen=True)
class Match(OverSeries):
    a: str
    b: str
    a_index: int
    b_index: int
    points: Interval
    win_rate: Interval
    decided: bool
    deals_to_decide: int | None
    duplicate_gain: float | None
    deals: int  # fewer than the tournament's, if it stopped early


@dataclass(frozen=True)
class AgentInterval(Interval):
    agent: str = ""


@dataclass(frozen=True)
class GroupInterval(Interval):
    spread: float | None = None  # the standard deviation of the group's agents


@dataclass(frozen=True)
class GroupMatch(GroupInterval):
    label: str = ""  # of the other group


@dataclass(frozen=True)
class LabelGroup:
    label: str
    agents: list[str]
    rating: GroupInterval
    against: list[GroupMatch]


@dataclass(frozen=True)
class Role:
    agent: str
    role: str
    seats: int
    points: Interval
    win_rate: Rate


@dataclass(frozen=True)
class RoleAgainst(Role):
    against: str


@dataclass(frozen=True)
class DealFile:
    path: str
    sha256: str  # of its distinct deals


@dataclass(frozen=True)
class ChoiceStatistics:
    agent: str
    choice: str
    chances: int
    rate: Rate
    points_when_made: Annotated[Interval, Column("points if made", "points")]
    points_when_declined: Annotated[Interval, Column("points if not", "points")]


@dataclass(frozen=True)
class Swing:
    a: str
    b: str
    points: float
    games: list[dict[str, Any]]  # as deal files


@dataclass(frozen=True)
class Standings(Provenance):
    seating: str
    until_decided: bool
    save_deals: bool
    deal_file: DealFile | None
    matches: list[Match]
    ratings: list[AgentInterval]  # in the order of the entrants
    cycles: list[list[str]]
    warnings: list[str]
    groups: list[LabelGroup]
    roles: list[Role]
    roles_against: list[RoleAgainst]
    choices: list[ChoiceStatistics]
    widest_swings: list[Swing]
