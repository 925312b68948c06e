"""What each choice cost, judged by what its seat knew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agents.solver.proofs import proofs_of
from envs import Decisions, View
from envs.games.registry import game_of
from kkota.coach.adviser import Adviser, Value
from kkota.coach.sources import PlayedMove
from kkota.reports.statistics import Interval, Tally

SAMPLES = 96  # sets of hidden hands, for one deal
FRESH = 3  # times as many, to confirm a cost

Dispute = tuple[View, tuple[str, str]]  # a position, with the adviser's move and the one made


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


def _exact_costs(adviser: Adviser, disputes: Mapping[int, Dispute]) -> dict[int, Interval]:
    """Where the seat can work out every hand."""
    costs = {}
    for row, (view, pair) in disputes.items():
        decision = Decisions.from_views(adviser.game, [view])
        if (proof := proofs_of(decision).get(0)) and proof.exact is not None:
            best, made = proof.exact[proof.places(list(map(decision.game.action_id, pair)))]
            costs[row] = Interval.about(float(best - made), 0)
    return costs


def _costs(
    adviser: Adviser, disputes: Mapping[int, Dispute], samples: int, skipped: int = 0
) -> dict[int, Interval]:
    """A position always draws the same run of hands, so fresh ones come after those `skipped`."""
    if not disputes:
        return {}
    views = [view for view, _ in disputes.values()]
    moves = np.array([list(map(game_of(view).action_id, pair)) for view, pair in disputes.values()])
    scores, tally = adviser.outcomes(views, moves, skipped + samples)[..., skipped:], Tally()
    tally.add((scores[:, 0] - scores[:, 1]).T)
    # Two moves often score alike but for a rare hand that turns the deal, which may not be drawn.
    # The interval that confirms a cost allows for one.
    swings = 2 * np.sqrt(np.square(scores).mean((1, 2))) * bool(skipped)
    return {row: tally.interval(at, typical=max(1, swings[at])) for at, row in enumerate(disputes)}


def judged(
    adviser: Adviser, steps: Sequence[PlayedMove], samples: int, confirm: bool = True
) -> list[JudgedMove]:
    """Where the adviser would have moved otherwise, both moves are played out.

    One level move in forty looks costly by luck. So a cost that looks clear is measured again on
    fresh hands, and only that measure counts. Sums of many costs need no such care.
    """
    if not steps:
        return []
    opinions = adviser.advice([view for view, _ in steps])
    disputes = {
        row: (view, (opinions[row].move, move))
        for row, (view, move) in enumerate(steps)
        if opinions[row].move != move
    }
    exact = _exact_costs(adviser, disputes)
    first = _costs(adviser, {row: disputes[row] for row in disputes if row not in exact}, samples)
    clear = {row: disputes[row] for row, cost in first.items() if confirm and cost.decided}
    costs = exact | first | _costs(adviser, clear, FRESH * samples, samples)

    def choice(row: int) -> JudgedMove:
        (view, move), opinion = steps[row], opinions[row]
        cost = costs.get(row, Interval(0.0, 0.0, 0.0))
        return JudgedMove(
            step=len(view.history),
            phase=view.phase,
            hand=view.hand,
            to_beat=view.to_beat,
            move=move,
            best=opinion.move,
            cost=cost.centre,
            low=cost.low,
            high=cost.high,
            mistake=cost.decided and cost.centre > 0,
            policy=opinion.policy,
            value=opinion.value,
        )

    return list(map(choice, range(len(steps))))
