"""Answers to requests for a move. Those that wait together are answered as one batch."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import torch

from agents.naming import names
from agents.naming.kinds import is_ours
from envs import GAMES, BadInput, Game, get_game
from envs.checks.errors import brief, unknown
from envs.checks.tracebacks import cause_of
from envs.games.registry import game_of
from envs.records.deals import Position, position_in
from kkota.coach.adviser import NO_VALUE, Adviser, Opinion, require_move

MOST_WAITING = 256
LARGEST_BATCH = 64

Asked = dict[int, Position]  # by a request's place in its batch


class Answer(NamedTuple):
    status: int
    content: Any  # the cause, unless the status is 200


def _label_of(agent: Any, is_first: bool) -> str:
    """Anyone may read the labels, so no path or command becomes one."""
    if isinstance(agent, str):
        label, name, _ = names.parse(agent)
        if label != agent or is_ours(name):
            return label
    if not is_first:
        raise BadInput(
            f"a request names an agent by its label: write {brief(agent)} as LABEL=AGENT"
        )
    return "default"


def _advisers(agent: Any) -> dict[str, Adviser]:
    advisers, refusals = {}, []
    for game in map(get_game, GAMES):
        try:
            advisers[game.name] = Adviser(agent, game)
        except BadInput as error:  # most agents play one game
            refusals.append(error)
            continue
        advisers[game.name].compile(game.fixed_sides)
    if not advisers:
        raise refusals[0]
    return advisers


class Batcher:
    def __init__(self, *agents: Any) -> None:
        labels = [_label_of(agent, not place) for place, agent in enumerate(agents)]
        self.advisers: dict[str, dict[str, Adviser]] = {label: {} for label in labels}  # by game
        for label, advisers in zip(labels, map(_advisers, agents), strict=True):
            for game in self.advisers[label].keys() & advisers:
                raise BadInput(f"two agents of {game} have the label {brief(label)}")
            self.advisers[label] |= advisers
        self._queue = deque[tuple[Any, asyncio.Future[Answer]]]()
        self._thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))
        self._serving: asyncio.Task[None] | None = None
        self.waiting = 0

    async def answer(self, request: Any) -> Answer:
        if self.waiting >= MOST_WAITING:
            return Answer(503, f"{MOST_WAITING} requests are already waiting: try again soon")
        answered: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._queue.append((request, answered))
        self.waiting += 1
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await asyncio.shield(answered)

    async def _serve(self) -> None:
        while count := min(len(self._queue), LARGEST_BATCH):
            requests, futures = zip(*(self._queue.popleft() for _ in range(count)), strict=True)
            loop = asyncio.get_running_loop()
            answers = await loop.run_in_executor(self._thread, self._answers, requests)
            self.waiting -= count
            for future, answer in zip(futures, answers, strict=True):
                future.set_result(answer)

    def _answers(self, requests: Sequence[Any]) -> list[Answer]:
        # By version too, or one request could change the arrays that an agent gets for another.
        answers, groups = dict[int, Answer](), defaultdict[tuple[Adviser, Game], Asked](dict)
        for number, request in enumerate(requests):
            try:
                adviser, position = self._read(request)
                groups[adviser, game_of(position.view)][number] = position
            except Exception as error:  # or one request could take its whole batch with it
                answers[number] = Answer(422, cause_of(error))
        for (adviser, _), asked in groups.items():
            answers.update(zip(asked, self._opinions(adviser, [*asked.values()]), strict=True))
        return [answers[number] for number in range(len(requests))]

    def _read(self, request: Any) -> tuple[Adviser, Position]:
        if not isinstance(request, dict):  # text would be taken for a file's name
            raise BadInput(f"send a deal or a View as a JSON object, not {brief(request)}")
        if (label := request.pop("agent", None)) is None:
            label = next(iter(self.advisers))
        if not isinstance(label, str) or label not in self.advisers:
            raise unknown("agent", label, self.advisers)
        position, advisers = position_in(request), self.advisers[label]
        view = require_move(position.view)
        if view.game not in advisers:
            raise BadInput(f"the agent {brief(label)} plays only {', '.join(advisers)}")
        advisers[view.game].player.check_rules(view.rules)
        return advisers[view.game], position

    def _opinions(self, adviser: Adviser, positions: list[Position]) -> list[Answer]:
        views = [position.view for position in positions]
        try:
            opinions = adviser.opinions(views)
        except (Exception, SystemExit) as error:
            if len(views) > 1:  # only those fail that it fails on
                return [self._opinions(adviser, [position])[0] for position in positions]
            return [Answer(500, cause_of(error))]
        return list(map(_answer, positions, opinions))


def _answer(position: Position, opinion: Opinion) -> Answer:
    passes = [{"seat": seat, "phase": phase} for seat, phase, _ in position.assumed_passes]
    content = vars(opinion) | {"assumed_passes": passes, "unused_keys": position.unused_keys}
    content["assumptions"] = position.assumptions
    return Answer(200, content | ({} if opinion.value else {"note": NO_VALUE}))
