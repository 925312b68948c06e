"""The suites. None ever changes: a new one takes a new name."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from envs.checks.errors import unknown
from kkota.reports.statistics import Interval

STANDINGS = Path(__file__).with_name("standings.json")  # benchmarks/suites.py writes it


@dataclass(frozen=True)
class Suite:
    game: str
    rules: dict[str, Any]
    seating: str
    seed: int
    deals: int = 10_000
    opponents: tuple[str, ...] = ("greedy", "rule-1", "pretrained-1")


SUITES = {
    "sasaki-v1": Suite("sasaki", {}, "sides", 100_001),
    "doudizhu-v1": Suite("doudizhu", {"bidding": False}, "sides", 100_002),
    "doudizhu-auction-v1": Suite("doudizhu", {}, "solo", 100_003),
}


@dataclass(frozen=True)
class Standing:
    agent: str
    sha256: str | None
    deals: int
    score: Interval
    against: list[Interval]


def suite_name(name: object) -> str:
    if not isinstance(name, str) or name.strip().lower() not in SUITES:
        raise unknown("suite", name, SUITES)
    return name.strip().lower()


def standings_of(name: str) -> list[Standing]:
    return TypeAdapter(list[Standing]).validate_python(json.loads(STANDINGS.read_bytes())[name])
