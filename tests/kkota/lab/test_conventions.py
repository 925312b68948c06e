"""The reward that teaches a convention, and the signal test that finds one."""

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.lab import conventions

# Seat 1 is weak. Seat 2 has an ace, both jokers and two twos, so it is strong.
HANDS = ["3456789TJQKK22345", "334456677889TTJQK", "56789TJJQQKA22BR9"]


def fine(moves, move, code="3579JK", members=(-1, -1, -1)):
    batch = envs.make_batch("doudizhu", 1, redeal=False, bidding=False)
    batch.set_deals([{"hands": HANDS, "landlord": 0, "moves": moves}])
    decisions, before = batch.pending(), batch.states_of()
    batch.step(ids := np.array([batch.game.action_id(move)]))
    step = agents.Step(decisions, ids, before, batch.states_of(), np.array([members]))
    (rewards,) = conventions.reward(step, code, speaking=1, listening=10)
    assert rewards.sum() == rewards[decisions.seats[0]]
    return -rewards.sum()


@pytest.mark.parametrize(
    ("moves", "move", "expected"),
    [
        ([], "3", 0),  # the landlord has nobody to tell
        (["3"], "4", 0),
        (["3"], "5", 1),
        (["3"], "pass", 0),
        (["3", "4"], "7", 0),
        (["3", "4"], "6", 1),
        (["3", "5"], "7", 10),  # a false signal is heard too
        (["3", "5"], "pass", 0),
        (["3", "4", "5", "6"], "7", 10),
        (["3", "4", "6", "7"], "9", 0),  # only a first play says anything
    ],
)
def test_the_fines(moves, move, expected):
    assert fine(moves, move) == expected


def test_a_two_is_a_signal_only_if_the_code_has_it():
    assert [fine(["3", "4"], "2", code) for code in ("3579JK", "3579JK2BR")] == [1, 0]


def test_a_table_has_its_members_code():
    fines = [fine(["3"], "5", "3579JK+468TQA", (2, -1, partner)) for partner in (0, 1)]
    assert fines == [1, 0]


@pytest.mark.parametrize("code", ["", "35X", "3579JK+"])
def test_a_bad_code_is_refused(code):
    with pytest.raises(envs.BadInput, match="a code is some of the ranks"):
        fine([], "3", code)


@pytest.mark.slow
def test_the_signal_test_finds_a_planted_convention_and_none_in_greedy(game):
    options = {"opponent": "greedy", "signals": True, "deals": 300, "workers": 1}
    rows = kkota.partnership(game, ["zoo:4589qk-1", "greedy"], **options)["signals"]
    heard = {(row["agent"], row["choice"]): row["difference"] for row in rows if row["heard"]}
    assert heard["zoo:4589qk-1", "opens_367TJA"]["high"] < 0  # its code is the opposite one
    assert [choice for agent, choice in heard if agent == "greedy" or "opens" in choice] == [
        "opens_367TJA"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("code", ["3579jk", "468tqa"])
def test_adaptive_learns_to_speak_its_partners_code(code):
    names = "adaptive", f"zoo:{code}-1", "pretrained-1"
    players = [agents.load(name, "doudizhu") for name in names]
    players[0].start_tables(tables := 150)
    true = []
    for seed in range(8):
        batch = envs.make_batch("doudizhu", tables, seed, redeal=False, bidding=False)
        batch.controllers[:] = [2, 0, 1]
        while len(batch.waiting()):
            for controller, player in enumerate(players):
                if decisions := batch.pending(controller):
                    batch.step(player.choose(decisions), decisions.deals)
        players[0].end_deals(batch.seen_by(np.arange(tables), np.ones(tables, int)))
        ranks = conventions.first_ranks(batch.states_of())[:, 1]
        said = conventions.marked(code + "2BR")[ranks]
        true.append((said == conventions.secrets(batch.states_of())[:, 1])[ranks >= 0].mean())
    assert true[0] < 0.55 < np.mean(true[-3:])  # a guess is true half the time
