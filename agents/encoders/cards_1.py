"""The encoder `cards-1`: features that torch computes from plain cards, so that they export.

Training and the exported graph run this same code. Seats are counted from the own one.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.encoders import analysis_1
from agents.encoders.card_tensors import (
    FAMILIES,
    LARGEST_HAND,
    LEVELS,
    RISK_UNIT,
    CardTensors,
    chance,
    floats,
    highest,
    look_up,
    one_hot,
    rows_of,
    steps,
)
from agents.encoders.plain_cards import Plain, plain_cards, version_read
from envs import Batch, Game
from envs.core.lazy import lazy
from envs.encoding.layout import Layout
from envs.engine.state import PLAY
from envs.native.arrays import Int8Array, Int64Array

Fields = dict[str, tuple[Tensor, int]]  # each with its highest value

# For singles, pairs and trios: the numbers of unseen higher ones by which plays are counted.
BEATEN_BY = np.array([(0, 1), (0, 2), (0, 3), (0, 5), (0, 8), (0, 12), (0, 0)])
BEATEN_BY = np.r_[BEATEN_BY, [(1, 0), (1, 1), (1, 2), (1, 3), (1, 5), (2, 0), (2, 1), (2, 2)]]


class Features(CardTensors):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.game, self.seats = game, game.seats

    def __call__(self, plain: Plain, step_rows: Tensor, move_rows: Tensor) -> tuple[Fields, Fields]:
        """Of each decision, and of each move. The rows are the decision of each step and move."""
        given = {name: value.float() for name, value in plain.items()}
        count, hand, moves = given["hand"].shape[0], given["hand"], given["legal_moves"]
        order = (plain["seat"].long() + torch.arange(self.seats)) % self.seats
        left, on_top = given["cards_left"].gather(1, order), order == given["to_beat_seat"]
        own = self._doudizhu if self.game.name == "doudizhu" else self._sasaki
        side, is_known, shown, table = own(given, order)
        allies = (side[:, None] == side[..., None]) * is_known[:, None] * is_known[..., None]
        since, passed_on, history = self._history(given, step_rows, allies)

        at_start = order[..., None].expand(-1, -1, len(self.deck))
        played = given["start_played"].gather(1, at_start) + since
        played = played.maximum(on_top[..., None] * given["to_beat"][:, None])
        shown = (shown + given["start_shown"].gather(1, at_start) - since).relu()
        if "open_hand" in given:
            shown = shown.maximum(side[..., None] * given["open_hand"][:, None])
        is_position = given["start_unseen"].sum(1, keepdim=True).clamp(max=1)
        unplayed = self.deck - hand - played.sum(1)
        unseen = torch.where(is_position > 0, given["start_unseen"] - since[:, 1:].sum(1), unplayed)
        table |= history | {
            "rules": (steps(given["rules"], 2), 1),
            "position": (torch.cat([is_position, (unplayed - unseen).sum(1, keepdim=True)], 1), 1),
            "phase": (one_hot(given["phase"], len(self.game.phases)), 1),
            "hand": (steps(hand, 4), 1),
            "unseen": (steps(unseen, 4), 1),
            "unseen_ranks": (steps(unseen @ self.by_rank, 4).sum(2), 8),
            "played": (played, 4),
            "shown": (shown, 4),
            "cards_left": (steps(left, LARGEST_HAND if self.carry else 12), 1),
            "to_beat_seat": (on_top.float(), 1),
            "sides": (torch.cat([side, is_known, allies[:, 0]], 1), 1),
        }

        # A decision is described as a move is: by the top play, and by the hand as it is.
        rows = torch.cat([torch.arange(count), move_rows])
        plays = torch.cat([given["to_beat"], moves[:, 1:]])
        hands = torch.cat([hand, rows_of(hand, move_rows) - moves[:, 1:]])
        others = unseen @ self.by_rank, shown[:, 1:] @ self.by_rank, left[:, 1:]
        both, ranks = self._plays(plays, hands, rows, others, 1 - allies[:, 0, 1:], passed_on)
        by_move = {name: (value[count:], high) for name, (value, high) in both.items()}
        table |= {f"{name}_now": (value[:count], high) for name, (value, high) in both.items()}
        counted = torch.cat([both["plays"][0].sum(1), both["weak"][0].sum(1), ranks], 1)
        change = counted[count:] - rows_of(counted, move_rows) + floats([1, 1, 0])
        by_move["change"] = steps(change, 3), 1
        by_move["word"] = one_hot(moves[:, :1], len(self.game.calls)), 1
        merits = [3 - change[:, :2], LEVELS - by_move["stands"][0]]
        merits = torch.cat(merits, 1) * (moves[:, :1] < 0)
        places = (4 * move_rows[:, None] + torch.arange(4)).flatten()
        best = highest(merits.flatten(), places, 4 * count).view(-1, 4)
        table |= {"best_change": (steps(best[:, :2], 3), 1), "best_stands": (best[:, 2:], LEVELS)}
        return table, by_move

    def _doudizhu(self, given: Plain, order: Tensor) -> tuple[Tensor, Tensor, Tensor, Fields]:
        """Each seat's side, whether that is known, the cards that it was seen to get, and more."""
        landlord, first = ((order == given[key]).float() for key in ("landlord", "first_bidder"))
        kitty = given["kitty"] * given["rules"][:, 1:2]  # with `show_kitty`
        shown = landlord[..., None] * kitty[:, None] + first[..., None] * given["face_up"][:, None]
        factors = given["factors"].gather(1, order)[..., None]
        fields = {
            "first_bidder": (first, 1),
            "bid": (given["bid"] - floats([0, 1, 2, 3, 7]), 1),
            "bombs": (steps(given["bombs"], 3), 1),
            "factors": (factors - floats([1, 2, 4, 8]), 1),
            "open_hand": (given["open_hand"].sum(1, keepdim=True), 1),
        }
        return landlord, landlord.sum(1, keepdim=True).expand_as(landlord), shown, fields

    def _sasaki(self, given: Plain, order: Tensor) -> tuple[Tensor, Tensor, Tensor, Fields]:
        red, places = (given[key].gather(1, order) for key in ("red_team", "places"))
        is_known = (red + places + given["teams_known"] + (order == given["seat"])).clamp(max=1)
        opener, red = (order == given["opener"]).float(), red.clamp(max=1)
        red_tens = red * given["teams_known"] * (3 - red.sum(1, keepdim=True))
        # These were dealt. At a position, it is the start that says what is still held.
        shown = torch.stack([opener, red_tens], 2) @ torch.eye(13)[[0, self.game.side_letter]]
        shown = shown * (given["start_unseen"].sum(1) == 0)[:, None, None]
        fields = {
            "seat": (one_hot(given["seat"], self.seats), 1),
            "opener": (opener, 1),
            "places": (steps(places, 3), 1),
            "multiplier": (given["multiplier"] - floats([1, 2]), 1),
            "barred_threes": (steps(given["barred_threes"], 2), 1),
        }
        return red, is_known, shown, fields

    def stakes(self, plain: Plain) -> Tensor:
        """As `Game.seat_stakes`, for the own seat."""
        given = {name: value.float() for name, value in plain.items()}
        if "multiplier" in given:
            return given["multiplier"]
        own = given["factors"].gather(1, plain["seat"].long())
        peasants = (given["factors"].sum(1, keepdim=True) - own) / 2
        doublings = given["bombs"] + given["open_hand"].sum(1, keepdim=True).clamp(max=1)
        factor = torch.where(given["seat"] == given["landlord"], peasants, own)
        return given["bid"].clamp(min=1) * 2**doublings * factor

    def _history(self, given: Plain, rows: Tensor, allies: Tensor) -> tuple[Tensor, Tensor, Fields]:
        """By seat: its cards played, the lowest of each family that it passed on, and more."""
        count, seats, game = given["hand"].shape[0], self.seats, self.game
        # A play of no cards comes first, so that every step has a latest play.
        log = torch.cat([floats([[0, 0, -1, *[0] * len(self.deck)]]), given["history"]])
        rows = torch.cat([rows.new_zeros(1), rows])
        seat, phase, word = log[:, :3].long().unbind(1)
        seat = (seat + seats - given["seat"].long().flatten()[rows]) % seats
        who, is_play, in_turn = rows * seats + seat, word < 0, phase == PLAY
        (at,) = is_play.nonzero().unbind(1)
        cards, latest = rows_of(log, at)[:, 3:], is_play.long().cumsum(0) - 1
        shape = self.shape(cards)
        family, rank = shape.family.long().flatten(), shape.rank.long().flatten()
        top = (latest - is_play.long()).clamp(min=0)
        has_top, owner = (top > 0) & (rows[at][top] == rows), seat[at][top]
        passes = has_top & in_turn & ~is_play
        # Whoever has passed on the latest play, and then plays, has the lead.
        passed = highest(passes.float(), top * seats + seat, at.shape[0] * seats)[
            top * seats + seat
        ]
        leads = in_turn & (~has_top | (owner == seat) | (passed > 0) | ~in_turn[at][top]) & is_play

        def tally(values: Tensor, places: Any, size: int, how: str = "sum") -> Tensor:
            zeros = torch.zeros(count * seats * size)
            tallied = zeros.scatter_reduce(0, who * size + places, values.float(), how)
            return tallied.view(-1, seats, size)

        piles = (2 * who + leads.long())[at, None].expand_as(cards)
        played = torch.zeros(2 * count * seats, len(self.deck)).scatter_add(0, piles, cards)
        played = played.view(-1, seats, 2, len(self.deck))
        lowest = passes * (self.ranks - rank[top]), owner * FAMILIES + family[top]
        by_owner = tally(*lowest, seats * FAMILIES, "amax").view(-1, seats, seats, FAMILIES)
        passed_on = (by_owner * (1 - allies[..., None])).amax(2)
        answer = owner * 3 + is_play.long() * (2 - in_turn.long())  # a pass, a play or a claim
        answers = passes | (has_top & is_play & ~leads)
        last_turn = tally(in_turn * (2 * latest + passes), 0, 1, "amax").long()
        calls = phase * len(game.calls) + word.clamp(min=0)
        said = tally(~is_play & ~has_top & ~in_turn, calls, len(game.phases) * len(game.calls))
        said = said.view(-1, seats, len(game.phases), len(game.calls))[:, :, PLAY + 1 :]
        fields = {
            "led_cards": (played[:, :, 1], 4),
            "last_play": (
                rows_of(cards, tally(is_play * latest, 0, 1, "amax").long().flatten()),
                4,
            ),
            "just_passed": ((last_turn % 2).float(), 1),
            "led": (tally(leads, family[latest], FAMILIES), 4),
            "passed_on": (passed_on, self.ranks),
            "passed_on_partner": ((by_owner * allies[..., None]).amax(2), self.ranks),
            "answers": (tally(answers, answer, 3 * seats), 6),
            "said": (torch.cat([said[..., 0], said[..., 1:].sum(2)], 2), 1),
        }
        fields["last_play"] = fields["last_play"][0].view(-1, seats * len(self.deck)), 4
        if "jata" in game.phases:
            declined = (has_top & ~in_turn & ~is_play) * (phase + 1 - game.phases.index("jata"))
            fields["declined"] = tally(declined, rank[top], self.ranks, "amax"), 2
        return played.sum(2), passed_on[:, 1:], fields

    def _plays(
        self,
        plays: Tensor,
        hands: Tensor,
        rows: Tensor,
        others: Any,
        rivals: Tensor,
        passed: Tensor,
    ) -> tuple[Fields, Tensor]:
        """How each play stands against the unseen cards, and how the hand beside it splits."""
        unseen, ranks, seats = others[0], self.ranks, self.seats - 1
        holds, beats = self.risks(*others)
        at_least = steps(unseen, 4)
        above = torch.cat([unseen[:, None], at_least[:, 1:]], 1) @ self.higher
        threats = self.held_chains(at_least, rows.new_zeros(1)) @ self.beats
        risk = (beats * rivals[..., None, None]).sum(1)

        size, copies, length, rank, family = self.shape(plays)
        # A pair claims a single, and a single claims a pair.
        by_play = torch.cat([beats, holds[:, :, [1, 0, 3, 3]], risk[:, None], above[:, None]], 1)
        place = (rows[:, None] * (2 * seats + 2) + torch.arange(2 * seats + 2)) * 4 * ranks
        found = look_up(by_play, place + ((copies - 1).relu() * ranks + rank).long()) * (
            length == 1
        )
        chain = look_up(self.chain_ids, (copies * (ranks + 1) + length) * ranks + rank).long()
        first = rows[:, None] * len(self.beats)
        chain_threats = look_up(threats, first + chain)
        spare = rows_of(others[2], rows) - size
        can_answer = (spare + 1).clamp(0, 1)
        play_risk = found[:, -2:-1] + RISK_UNIT // 4 * chain_threats
        play_risk = play_risk * (can_answer * rows_of(rivals, rows)).amax(1, keepdim=True)
        place = (rows[:, None] * seats + torch.arange(seats)) * FAMILIES + family.long()

        top_pair, held = self.has_top_pair(hands), hands @ self.by_rank
        taken, rest = self.split(held - top_pair * (self.top_pair @ self.by_rank))
        kept = steps(rest, 4)
        exactly, fours = kept[:, :3] - kept[:, 1:], kept[:, 3].sum(1, keepdim=True)
        carriers = (exactly[:, 2].sum(1) + self.chain_trios[taken].sum(1))[:, None] * self.carry
        loose = kept[:, 0] - kept[:, 2]
        uncarried = (loose @ self.higher.T + 1 - carriers).clamp(0, 1)[:, None]
        alone = torch.cat([exactly[:, :2] * uncarried, exactly[:, 2:]], 1)
        chains = (taken > 0).float().sum(1, keepdim=True)
        weak_chains = look_up(threats, first + taken).clamp(max=1).sum(1, keepdim=True)
        total = alone.flatten(1).sum(1, keepdim=True) + chains + fours + top_pair

        beaten = rows_of(chance(risk[:, :3]), rows)
        risks, odds = alone * rows_of(risk[:, :3], rows), alone * beaten
        runs_out = risks.flatten(1).sum(1, keepdim=True) - risks.flatten(1).amax(1, keepdim=True)
        runs_out = runs_out + RISK_UNIT // 4 * weak_chains
        weak = odds.clamp(max=1).flatten(1).sum(1, keepdim=True) + weak_chains
        owned = steps(held, 3)
        best = (owned * (LEVELS + 1 - beaten)).amax(2)
        kind, least = BEATEN_BY.T
        edges = (above[:, kind] >= floats(least)[:, None]).sum(2) + torch.tensor(kind * (ranks + 1))
        edges, below = rows_of(edges, rows), floats(np.tri(ranks + 1, ranks, -1).T)
        controls = torch.cat([held[:, None], owned[:, 1:]], 1) @ (1 - below)
        of_kind, at_rank = one_hot(copies - 1, 3), one_hot(rank, ranks) * copies.clamp(max=1)
        alike = (exactly * of_kind[..., None]).sum(1)
        beside = [at_rank @ self.higher * alike, at_rank @ self.higher.T * alike, at_rank * held]
        claims = (exactly[:, [1, 0]] * rows_of(at_least[:, :2], rows)).sum(2)
        return {
            "cards": (plays, 4),
            "hand_left": (hands, 4),
            "rank": (at_rank @ (1 - self.higher.T), 1),
            "size": (steps(size, 7), 1),
            "family": (one_hot(family, FAMILIES) * copies, 1),
            "attached": (steps(size - copies * length, 2), 1),
            "four": (copies - 3, 1),
            "seats_beat": (chance(found[:, :-2]) * can_answer.repeat(1, 2), LEVELS),
            "stands": (
                chance(torch.cat([play_risk, (play_risk + runs_out) * (total > 0)], 1)),
                LEVELS,
            ),
            "above": (found[:, -1:], LEVELS),
            "threats": (steps(found[:, -1:] + chain_threats, 4), 1),
            "can_answer": (torch.cat([can_answer, 1 - spare.abs()], 1), 1),
            "passed": ((look_up(passed, place) + rank + 1 - ranks) * copies, 1),
            "plays": (steps(total, 9), 1),
            "weak": (steps(weak, 7), 1),
            "split": (exactly[:, :2], 1),
            "parts": (torch.cat([chains, weak_chains, fours + top_pair, top_pair], 1), 2),
            "spare_carriers": (carriers - loose.sum(1, keepdim=True), 2),
            "beaten": ((alone @ below).flatten(1).gather(1, edges), 4),
            "controls": (controls.flatten(1).gather(1, edges), 4),
            "claims": (claims, 4),
            "losses": ((odds.flatten(1).sum(1, keepdim=True) / 4).floor() + weak_chains, 24),
            "ends": (torch.cat([odds.amax(2), best, chance(runs_out)], 1), LEVELS + 1),
            "regains": ((best * of_kind).sum(1, keepdim=True), LEVELS + 1),
            "beside": (steps(torch.stack(beside, 1).sum(2), 3), 1),
        }, rank


def joined(fields: Fields) -> Tensor:
    """A row for each decision or move, with every value inside its range."""
    values = [value.flatten(1) for value, _ in fields.values()]
    highs = np.repeat([high for _, high in fields.values()], [int(v.shape[1]) for v in values])
    return torch.cat(values, 1).relu_().clamp_max_(floats(highs))


@cache
def features_of(game: Game) -> Features:
    return Features(version_read(game))


def _fields(game: Game, infos: Int64Array, moves: Int64Array, starts: Int64Array) -> Any:
    plain = {key: torch.from_numpy(value) for key, value in plain_cards(game, infos, moves).items()}
    sizes = game.state_class(infos).steps, np.diff(starts)
    rows = (torch.from_numpy(np.arange(len(infos)).repeat(size)) for size in sizes)
    with torch.autocast("cpu", enabled=False):
        return features_of(game)(plain, *rows)


@cache
def _layouts(game: Game) -> tuple[Layout, Layout]:
    decision, layouts = Batch(game, 1, 0).pending(), (Layout(), Layout())
    both = _fields(game, decision.information_states, *decision.legal_moves())
    for layout, fields in zip(layouts, both, strict=True):
        for name, (value, high) in fields.items():
            layout.add(name, value[0].numel(), name, high)
    return layouts


class Encoder(analysis_1.Encoder):
    """The critic is that of `analysis-1`, since it is not exported."""

    @staticmethod
    def decision_layout(game: Game) -> Layout:
        return _layouts(game)[0]

    @staticmethod
    def move_layout(game: Game) -> Layout:
        return _layouts(game)[1]

    @lazy
    def _both(self) -> tuple[Int8Array, Int8Array]:
        source = self.source
        both = _fields(source.game, source.information_states, source.moves, source.starts)
        by_decision, by_move = (joined(fields).to(torch.int8).numpy() for fields in both)
        return by_decision, by_move
