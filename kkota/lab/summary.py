"""From cross-play's chunks to a study's results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from agents.player import Array
from envs import Game
from kkota.arena.statistics import Tally, clipped
from kkota.lab import beliefs, cooperation
from kkota.lab.cooperation import OPPONENT, PARTNER

PER_AGENT = ("done", "chances", "belief_scores", "belief_counts", "calibration")


class Summary:
    def __init__(self, game: Game, names: Sequence[str], believers: Sequence[bool]) -> None:
        self.game, self.names, self.believers = game, names, believers
        self.pairs, self.threes, self.gaps = Tally(), Tally(), Tally()
        self.tallies: list[dict[str, Tally]] = [defaultdict(Tally) for _ in names]

    def add(self, chunks: Iterable[tuple[Sequence[int], dict[str, Array]]]) -> None:
        """One chunk of deals, as played by each pair."""
        agents, by_pair = len(self.names), {}
        sums: list[dict[str, Any]] = [dict.fromkeys(PER_AGENT, 0.0) for _ in self.names]
        for (first, second, *_), chunk in chunks:
            by_pair[first, second] = by_pair[second, first] = chunk["points"]
            of_two = chunk["team_of_two"]
            for number, agent in enumerate((first, second)):
                for name in PER_AGENT:
                    sums[agent][name] = sums[agent][name] + chunk[f"{name}{number}"]
        points = np.array([[by_pair[i, j] for j in range(agents)] for i in range(agents)])
        points = points.transpose(2, 0, 1)
        for tally, counted in ((self.pairs, of_two), (self.threes, ~of_two)):
            tally.add(points * counted[:, None, None], counted[:, None, None])
        if agents > 1:
            # What two agents would score together if each simply brought its own strength.
            alone = points.diagonal(axis1=1, axis2=2)
            gaps = ((alone[:, :, None] + alone[:, None, :]) / 2 - points).sum(2) / (agents - 1)
            self.gaps.add(np.c_[gaps, gaps.mean(1)] * of_two[:, None], of_two[:, None])
        for tallies, own in zip(self.tallies, sums, strict=True):
            _add_agent(tallies, own)

    def results(self) -> dict[str, Any]:
        agents = range(len(self.names))
        several = len(self.names) > 1

        def matrix(tally: Tally) -> list[list[dict[str, Any]]]:
            return [[tally.interval(i, j) for j in agents] for i in agents]

        return {
            "cross_play": matrix(self.pairs),
            "cross_play_against_lone": matrix(self.threes) if self.threes.count(0, 0) else None,
            "deals_with_pairs": self.pairs.count(0, 0),
            "gap": self.gaps.interval(len(self.names)) if several else None,
            "gaps": [{"agent": self.names[i], **self.gaps.interval(i)} for i in agents if several],
            "cooperation": [row for agent in agents for row in self._cooperation(agent)],
            "beliefs": [self._beliefs(agent) for agent in agents if self.believers[agent]],
            "notes": [
                f"{name} has no belief(view), so it is left out of finding the partner."
                for name, believes in zip(self.names, self.believers, strict=True)
                if not believes and self.game.side_slot is not None
            ],
        }

    def _cooperation(self, agent: int) -> list[dict[str, Any]]:
        rates = self.tallies[agent]["rates"]
        return [
            {
                "agent": self.names[agent],
                "measure": measure,
                "stage": stage,
                "partner": clipped(rates.interval(m, s, PARTNER)),
                "partner_chances": rates.count(m, s, PARTNER),
                "opponent": clipped(rates.interval(m, s, OPPONENT)),
                "opponent_chances": rates.count(m, s, OPPONENT),
            }
            for m, measure in enumerate(cooperation.MEASURES)
            for s, stage in enumerate(cooperation.STAGES)
            if rates.count(m, s, PARTNER) or rates.count(m, s, OPPONENT)
        ]

    def _beliefs(self, agent: int) -> dict[str, Any]:
        tallies, stages = self.tallies[agent], beliefs.stage_count(self.game)

        def scores(stage: int) -> dict[str, Any]:
            columns = (*beliefs.SOURCES, "difference")
            return {"judgements": tallies["scores"].count(stage, 0, 0)} | {
                score: {
                    name: tallies["scores"].interval(stage, c, k) for c, name in enumerate(columns)
                }
                for k, score in enumerate(beliefs.SCORES)
            }

        calibration = tallies["calibration"]
        return {
            "agent": self.names[agent],
            "overall": scores(stages),
            "by_cards_played": [
                {"cards_played": stage * beliefs.CARDS_A_STAGE, **scores(stage)}
                for stage in range(stages)
                if tallies["scores"].count(stage, 0, 0)
            ],
            "calibration": {
                source: [
                    {
                        "said": calibration.interval(s, b, 0)["mean"],
                        "true": clipped(calibration.interval(s, b, 1)),
                        "judgements": calibration.count(s, b, 0),
                    }
                    for b in range(beliefs.BINS)
                    if calibration.count(s, b, 0)
                ]
                for s, source in enumerate(beliefs.SOURCES)
            },
        }


def _add_agent(tallies: dict[str, Tally], sums: dict[str, Array]) -> None:
    def with_total(by_stage: Array) -> Array:
        return np.concatenate([by_stage, by_stage.sum(1, keepdims=True)], 1)

    tallies["rates"].add(sums["done"], sums["chances"])
    scores = with_total(sums["belief_scores"])
    scores = np.concatenate([scores, scores[:, :, :1] - scores[:, :, 1:]], 2)
    tallies["scores"].add(scores, with_total(sums["belief_counts"])[..., None, None])
    tallies["calibration"].add(sums["calibration"][..., :2], sums["calibration"][..., 2:])
