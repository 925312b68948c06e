"""A summary of each seat's moves, from a history as plain cards."""

from typing import Any

import torch
from torch import Tensor

from agents.encoders.card_tensors import FAMILIES, CardTensors, Fields, floats, highest, rows_of
from agents.encoders.plain_cards import Plain
from envs.engine.state import PLAY


def history_of(
    tables: CardTensors, given: Plain, rows: Tensor, allies: Tensor
) -> tuple[Tensor, Tensor, Fields]:
    """By seat: its cards played, the lowest of each family that it passed on, and more."""
    count, game, letters = given["hand"].shape[0], tables.game, len(tables.deck)
    seats = game.seats
    # A play of no cards comes first, so that every step has a latest play.
    log = torch.cat([floats([[0, 0, -1, *[0] * letters]]), given["history"]])
    rows = torch.cat([rows.new_zeros(1), rows])
    seat, phase, word = log[:, :3].long().unbind(1)
    seat = (seat + seats - given["seat"].long().flatten()[rows]) % seats
    who, is_play, in_turn = rows * seats + seat, word < 0, phase == PLAY
    (at,) = is_play.nonzero().unbind(1)
    cards, latest = rows_of(log, at)[:, 3:], is_play.long().cumsum(0) - 1
    shape = tables.shape(cards)
    family, rank = shape.family.long().flatten(), shape.rank.long().flatten()
    top = (latest - is_play.long()).clamp(min=0)
    has_top, owner = (top > 0) & (rows[at][top] == rows), seat[at][top]
    passes = has_top & in_turn & ~is_play
    # Whoever has passed on the latest play, and then plays, has the lead.
    passed = highest(passes.float(), top * seats + seat, at.shape[0] * seats)[top * seats + seat]
    leads = in_turn & (~has_top | (owner == seat) | (passed > 0) | ~in_turn[at][top]) & is_play

    def tally(values: Tensor, places: Any, size: int, how: str = "sum") -> Tensor:
        """By decision, seat and place, over that seat's steps."""
        zeros = torch.zeros(count * seats * size)
        tallied = zeros.scatter_reduce(0, who * size + places, values.float(), how)
        return tallied.view(-1, seats, size)

    piles = (2 * who + leads.long())[at, None].expand_as(cards)
    played = torch.zeros(2 * count * seats, letters).scatter_add(0, piles, cards)
    played = played.view(-1, seats, 2, letters)
    lowest = passes * (tables.ranks - rank[top]), owner * FAMILIES + family[top]
    by_owner = tally(*lowest, seats * FAMILIES, "amax").view(-1, seats, seats, FAMILIES)
    passed_on = (by_owner * (1 - allies[..., None])).amax(2)
    answer = owner * 3 + is_play.long() * (2 - in_turn.long())  # a pass, a play or a claim
    answers = passes | (has_top & is_play & ~leads)
    last_play = rows_of(cards, tally(is_play * latest, 0, 1, "amax").long().flatten())
    last_turn = tally(in_turn * (2 * latest + passes), 0, 1, "amax").long()
    calls = phase * len(game.calls) + word.clamp(min=0)
    said = tally(~is_play & ~has_top & ~in_turn, calls, len(game.phases) * len(game.calls))
    said = said.view(-1, seats, len(game.phases), len(game.calls))[:, :, PLAY + 1 :]
    fields = {
        "led_cards": (played[:, :, 1], 4),
        "last_play": (last_play.view(-1, seats * letters), 4),
        "just_passed": ((last_turn % 2).float(), 1),
        "led": (tally(leads, family[latest], FAMILIES), 4),
        "passed_on": (passed_on, tables.ranks),
        "passed_on_partner": ((by_owner * allies[..., None]).amax(2), tables.ranks),
        "answers": (tally(answers, answer, 3 * seats), 6),
        "said": (torch.cat([said[..., 0], said[..., 1:].sum(2)], 2), 1),
    }
    if "jata" in game.phases:
        declined = (has_top & ~in_turn & ~is_play) * (phase + 1 - game.phases.index("jata"))
        fields["declined"] = tally(declined, rank[top], tables.ranks, "amax"), 2
    return played.sum(2), passed_on[:, 1:], fields
