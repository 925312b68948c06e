"""From cross-play's chunks to a study's results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from envs import Game
from envs.native.arrays import Float64Array
from kkota.arena.entrants import Provenance
from kkota.arena.schedule import TOO_FEW
from kkota.lab import beliefs, cooperation
from kkota.lab.cooperation import OPPONENT, PARTNER
from kkota.lab.crossplay import PairChunk
from kkota.lab.results import (
    Belief,
    BeliefScore,
    BeliefScores,
    BeliefStage,
    CalibrationBin,
    Cooperation,
    StudyResults,
)
from kkota.lab.signals import Signals
from kkota.lab.teams import MOST_UNEQUAL, TeamScores
from kkota.reports.statistics import FEWEST_DEALS, RATE, Interval, Tally

PER_AGENT = ("done", "chances", "preferences", "belief_scores", "belief_counts", "calibration")


class Summary:
    def __init__(self, game: Game, believers: Sequence[bool], teams: TeamScores) -> None:
        self.game, self.names, self.believers, self.teams = game, teams.names, believers, teams
        bounds = {"rates": RATE, "calibration": RATE, "scores": None, "preferences": (-1.0, 1.0)}
        self.tallies = [{name: Tally(bounds[name]) for name in bounds} for _ in self.names]
        self.signals, self.unanswered = dict[int, Signals](), set[int]()

    def add(self, chunks: Iterable[tuple[Sequence[int], PairChunk]]) -> None:
        """One chunk of deals, as played by each pair. The strangers follow the agents."""
        sums: list[dict[str, Any]] = [dict.fromkeys(PER_AGENT, 0.0) for _ in self.names]
        points = {}
        for (first, second, *_), chunk in chunks:
            points[first, second] = points[second, first] = chunk.points
            self.teams.typical = max(self.teams.typical, float(chunk.typical))
            for number, agent in enumerate((first, second) if second < len(self.names) else ()):
                for name in PER_AGENT:
                    sums[agent][name] = sums[agent][name] + getattr(chunk, name)[number]
                self.unanswered |= {agent} if chunk.unanswered[number] else set()
            if len(chunk.told):
                self.signals.setdefault(first, Signals(self.game)).add(chunk.told, chunk.heard)
        self.teams.add(points, chunk.team_of_two)
        for tallies, own in zip(self.tallies, sums, strict=True):
            _add_agent(tallies, own)

    def results(self, facts: Provenance) -> StudyResults:
        """`facts` lists the agents, then the strangers, and last the opponent."""
        agents = range(len(self.names))
        *partners, opponent = facts.agents[len(agents) :]
        scores = self.teams.results([partner.name for partner in partners])
        return StudyResults(
            **vars(replace(facts, agents=facts.agents[: len(agents)])),
            **scores,
            opponent=opponent,
            partners=partners,
            signals=[
                row for a, own in sorted(self.signals.items()) for row in own.rows(self.names[a])
            ],
            cooperation=[row for agent in agents for row in self._cooperation(agent)],
            beliefs=[self._beliefs(agent) for agent in agents if self.believers[agent]],
            notes=list(self._notes(scores)),
        )

    def _notes(self, scores: dict[str, Any]) -> Iterator[str]:
        for name, believes in zip(self.names, self.believers, strict=True):
            if not believes and self.game.side_letter is not None:
                yield f"{name} has no belief(view), so it is left out of finding the partner."
        for agent in sorted(self.unanswered):
            yield f"{self.names[agent]} failed on an edited position, so it has no preferences."
        unequal = sum(abs(p.strength_difference.centre) > MOST_UNEQUAL for p in scores["pairs"])
        if unequal:
            yield (
                f"The cost of conventions is withheld for {unequal} pair{'s' * (unequal > 1)} whose"
                f" agents score more than {MOST_UNEQUAL} points apart with their own copies."
                " It cannot be told from unequal strength."
            )
        for agent, own in sorted(self.signals.items()):
            if not own.rows(self.names[agent]):
                yield f"{self.names[agent]} made too few choices on a secret to test signals."
        if not all(self.teams.references):
            yield (
                "There are references only for zoo-v1 and zoo-v2, under the usual rules, against"
                " rule or pretrained-1."
            )
        if scores["deals_with_pairs"] < FEWEST_DEALS:
            yield TOO_FEW.format("deals")

    def _cooperation(self, agent: int) -> list[Cooperation]:
        rates, preferences = (self.tallies[agent][name] for name in ("rates", "preferences"))

        def preference(*cell: int) -> Interval | None:
            interval = preferences.interval(*cell)
            return None if interval.margin is None or agent in self.unanswered else interval

        return [
            Cooperation(
                agent=self.names[agent],
                measure=measure,
                stage=stage,
                partner=rates.interval(m, s, PARTNER),
                partner_chances=rates.count(m, s, PARTNER),
                opponent=rates.interval(m, s, OPPONENT),
                opponent_chances=rates.count(m, s, OPPONENT),
                preference=preference(m, s),
                preference_chances=preferences.count(m, s),
            )
            for m, measure in enumerate(cooperation.MEASURES)
            for s, stage in enumerate(cooperation.STAGES)
            if rates.count(m, s, PARTNER) or rates.count(m, s, OPPONENT)
        ]

    def _beliefs(self, agent: int) -> Belief:
        scored, calibration = self.tallies[agent]["scores"], self.tallies[agent]["calibration"]
        stages, columns = beliefs.stage_count(self.game), range(len(beliefs.SOURCES) + 1)

        def scores(stage: int) -> BeliefScores:
            by_score = []
            for score, most in enumerate(beliefs.SCORES.values()):
                own, counted, difference = (scored.interval(stage, c, score) for c in columns)
                by_score.append(
                    BeliefScore(own.clipped(0, most), counted.clipped(0, most), difference)
                )
            return BeliefScores(scored.count(stage, 0, 0), *by_score)

        return Belief(
            agent=self.names[agent],
            overall=scores(stages),
            by_cards_played=[
                BeliefStage(**vars(scores(stage)), cards_played=stage * beliefs.CARDS_A_STAGE)
                for stage in range(stages)
                if scored.count(stage, 0, 0)
            ],
            calibration={
                source: [
                    CalibrationBin(
                        said=calibration.interval(s, b, 0).centre,
                        true=calibration.interval(s, b, 1),
                        judgements=calibration.count(s, b, 0),
                    )
                    for b in range(beliefs.BINS)
                    if calibration.count(s, b, 0)
                ]
                for s, source in enumerate(beliefs.SOURCES)
            },
        )


def _add_agent(tallies: dict[str, Tally], sums: dict[str, Float64Array]) -> None:
    def with_total(by_stage: Float64Array) -> Float64Array:
        return np.concatenate([by_stage, by_stage.sum(1, keepdims=True)], 1)

    tallies["rates"].add(sums["done"], sums["chances"])
    tallies["preferences"].add(sums["preferences"][..., 0], sums["preferences"][..., 1])
    scores = with_total(sums["belief_scores"])
    scores = np.concatenate([scores, scores[:, :, :1] - scores[:, :, 1:]], 2)
    tallies["scores"].add(scores, with_total(sums["belief_counts"])[..., None, None])
    tallies["calibration"].add(sums["calibration"][..., :2], sums["calibration"][..., 2:])
