"""`kkota.review`: of one deal, or of many."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

from envs import BadInput, Game, get_game
from envs.checks.errors import brief, whole_number
from envs.records.deal_files import PlacedDeal, placed, player_name
from kkota import cores, files, terminal
from kkota.coach import losses, report
from kkota.coach.adviser import Adviser
from kkota.coach.judging import judged
from kkota.coach.losses import Losses, PlayerLosses
from kkota.coach.sources import (
    PlayedMove,
    deals_in,
    hinted_steps,
    known_steps,
    players_of,
    real_choices,
)

FORMAT = 1
MOST_SAMPLES = 10_000
DEALS_TOGETHER = 32


def _players(deal: PlacedDeal, game: Game, seat: int | None, player: str | None) -> dict[int, str]:
    """The seats to review, with their players' names."""
    names, hands = players_of(deal, game), game.hands_given(deal)
    seat = deal.get("seat") if seat is None and player is None else seat
    if seat is not None and hands[whole_number("seat", seat, 0, game.seats - 1)] is None:
        raise BadInput(f"seat {seat}'s hand is not given, so its choices cannot be judged")
    return {
        number: name
        for number, name in enumerate(names)
        if seat in (None, number) and player in (None, name) and hands[number]
    }


def _losses(
    deals: Iterator[PlacedDeal],
    agent: Any,
    seat: int | None,
    player: str | None,
    samples: int,
    total: int | None,
) -> tuple[int, dict[str, list[PlayerLosses]]]:
    advisers, tallies, count = dict[Game, Adviser](), dict[tuple[Game, str], Losses](), 0
    with terminal.progress(total is not None) as show:
        while some := list(islice(deals, DEALS_TOGETHER)):
            seats: dict[Game, list[tuple[str, int, list[PlayedMove]]]] = {}
            for deal in some:
                game = get_game(deal["game"])
                with placed(deal):
                    players, hinted = _players(deal, game, seat, player), hinted_steps(deal)
                    steps = real_choices(known_steps(deal, players))
                    for number, name in players.items():
                        own = [step for step in steps if step[0].seat == number]
                        tally = tallies.setdefault((game, name), Losses())
                        tally.hinted += sum(len(view.history) in hinted for view, _ in own)
                        cards = repr(deal["hands"]) if None not in deal["hands"] else count
                        seats.setdefault(game, []).append((name, hash(cards), own))
                count += 1
            for game, played in seats.items():
                adviser = advisers.get(game) or advisers.setdefault(game, Adviser(agent, game))
                steps = [step for *_, own in played for step in own]
                choices = iter(judged(adviser, steps, samples, confirm=False))
                for name, key, own in played:
                    tallies[game, name].add(key, [(view, next(choices)) for view, _ in own])
            show(count / (total or count), f"{count:,} deals")
    if not tallies:
        raise BadInput(f"none of these deals has the known hand of the player {brief(player)}")
    return count, {
        game.name: [tally.of(name) for (its, name), tally in tallies.items() if its is game]
        for game in advisers
    }


def review(
    deal: Any,
    seat: int | None = None,
    *,
    agent: Any = "pretrained",
    player: str | None = None,
    index: int | None = None,
    samples: int | None = None,
    rules: Mapping[str, Any] | None = None,
    out: str | Path | bool | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """Judge one seat's choices in a deal, or sum up each player's losses over many deals.

    Args:
        deal: A deal, a list of deals, a deal file, or a folder of deal files.
        seat: The seat to judge. The default is the deal's own seat, or else each known hand of
            many deals and the first known hand of one.
        agent: The reviewer, as a name or an object.
        player: The name of the only player to judge.
        index: The only deal to judge, counted from 0.
        samples: The sets of hidden hands for each choice. The default is 96, or 16 for many deals.
        rules: Game options that replace those of the deals.
        out: The file for an HTML report. ``True`` makes a new ``review-NUMBER.html`` in the
            working folder. Without it nothing is written.
        verbose: Whether to print the review.

    Returns:
        For one deal, a dict with the seat's ``"choices"`` and their total ``"cost"``. For many, a
        dict whose ``"games"`` has each player's losses in each game.
    """
    file = None if isinstance(out, bool | None) else Path(os.path.abspath(out))
    if file and file.exists() and not report.is_review(file):
        raise BadInput(f"{file} already exists, and is no review: choose another --out")
    if samples is not None:
        whole_number("samples", samples, 10, MOST_SAMPLES)
    player = player and player_name(player)
    name = agent if isinstance(agent, str) else "the agent"
    deals = deals_in(deal, index, rules or {})
    first, *second = islice(deals, 2)
    with cores.one_torch_thread():
        if second:
            every, is_file = chain([first], second, deals), isinstance(deal, str | os.PathLike)
            again = deals_in(deal, None, {}, tell=lambda line: None)
            total = sum(1 for _ in again) if verbose and is_file else None
            count, games = _losses(every, agent, seat, player, samples or losses.SAMPLES, total)
            shown: report.LossesReview | report.DealReview = report.LossesReview(name, count, games)
            results = {"deals": count, "games": {g: list(map(asdict, r)) for g, r in games.items()}}
        else:
            game = get_game(first["game"])
            with placed(first):
                seat = next(iter(_players(first, game, seat, player)), None)
                if seat is None:
                    raise BadInput(f"it has no known hand of the player {brief(player)}")
            shown = report.DealReview.judged(Adviser(agent, game), name, first, seat, samples)
            cost, choices = sum(c.cost for c in shown.choices), list(map(asdict, shown.choices))
            results = {"game": game.name, "seat": seat, "cost": cost, "choices": choices}
    if file:
        with files.writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(file, shown.page())
    elif out:
        with files.writing(Path.cwd()):
            file = files.write_new(Path.cwd(), "review", ".html", shown.page())
    if verbose:
        shown.print()
    if verbose and file:
        terminal.say(f"The review is {file}")
    return {"format": FORMAT, "agent": name, **results}
