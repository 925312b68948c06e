"""What each choice cost, judged by what its seat knew."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from envs import View
from kkota.coach.adviser import Adviser, Value
from kkota.reports.statistics import Tally

SAMPLES = 96  # sets of hidden hands, for one deal

PlayedMove = tuple[View, str]  # a position, and the move that was made in it


@dataclass(frozen=True)
class JudgedMove:
    """docs/playing.md has the keys."""

    step: int
    phase: str
    hand: str
    to_beat: str | None
    move: str
    best: str
    cost: float
    low: float | None
    high: float | None
    mistake: bool
    policy: dict[str, float] | None
    value: Value | None


def real_choices(steps: Iterable[PlayedMove]) -> list[PlayedMove]:
    return [(view, move) for view, move in steps if len(view.legal_moves) > 1]


def judged(adviser: Adviser, steps: Sequence[PlayedMove], samples: int) -> list[JudgedMove]:
    """Where the adviser would have moved otherwise, both moves are played out."""
    if not steps:
        return []
    views, made = zip(*steps, strict=True)
    opinions, tally = adviser.opinions(views), Tally()
    differing = [row for row, opinion in enumerate(opinions) if opinion.move != made[row]]
    losses = np.zeros((samples, len(steps)))
    if differing:
        moves = [
            [adviser.game.action_id(m) for m in (opinions[r].move, made[r])] for r in differing
        ]
        scores = adviser.outcomes([views[row] for row in differing], np.array(moves), samples)
        losses[:, differing] = (scores[:, 0] - scores[:, 1]).T
    tally.add(losses)

    def choice(row: int) -> JudgedMove:
        view, opinion = views[row], opinions[row]
        same, cost = opinion.move == made[row], tally.interval(row)
        return JudgedMove(
            step=len(view.history),
            phase=view.phase,
            hand=view.hand,
            to_beat=view.to_beat,
            move=made[row],
            best=opinion.move,
            cost=cost.centre,
            low=0.0 if same else cost.low,
            high=0.0 if same else cost.high,
            mistake=cost.decided and cost.centre > 0,
            policy=opinion.policy,
            value=opinion.value,
        )

    return list(map(choice, range(len(steps))))
