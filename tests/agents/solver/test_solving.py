"""With every hand open, the solver gives what a plain minimax does."""

import pytest

import envs
import kkota
from agents.solver import solving
from envs.records.deals import state_of
from tests.agents.solver.puzzles import puzzles
from tests.helpers import completed
from tests.referees import solver

# With the kitty, seat 0 has a chain of twelve, a pair of aces, the bomb of twos and the rocket.
STRONG = completed("doudizhu", "3456789TJQKAAA222")
# Seat 0 leads, and has both red tens and two quads.
LONE = completed("sasaki", "3H 3D KH KD KS KC AH AD AS AC TH TD")


def check(position, referee):
    solution, seat, known = kkota.solve(position), referee.turn, {}
    after = {m: solver.minimax(solver.after(referee, m), known)[seat] for m in referee.legal()}
    assert solution["points"] == max(after.values()) == after[solution["move"]], position
    assert set(solution["winning"]) == {move for move in after if after[move] > 0}, position
    scores = solver.minimax(referee, known)
    for move in solution["line"]:
        assert move in referee.legal()
        referee.step(move)
        assert solver.minimax(referee, known) == scores, position
    assert referee.scores
    return solution["points"]


@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_small_positions_are_solved_as_by_a_plain_minimax(game, count):
    points = {check(*pair) for pair in solver.small_positions(game, count, 4, seed=count)}
    assert len(points) >= 8


def test_every_winning_move_of_a_published_puzzle_is_found():
    for position, winning in puzzles():
        assert kkota.solve(position)["winning"] == sorted(
            winning, key=envs.get_game("doudizhu").action_id
        )


def test_a_tiny_table_and_tiny_slices_change_no_answer(monkeypatch):
    positions = [position for position, _ in puzzles()][-4:]
    usual = list(map(kkota.solve, positions))
    monkeypatch.setattr(solving, "MOST_ENTRIES", 256)
    monkeypatch.setattr(solving, "SLICE", 500)
    for position, solution in zip(positions, usual, strict=True):
        assert all(kkota.solve(position)[key] == solution[key] for key in ("points", "winning"))


def test_the_move_alone_is_a_best_one(game):
    for position, referee in solver.small_positions(game, 20, 4):
        its_game, state = state_of(position)
        move = its_game.action_name(solving.best_move(its_game, state))
        assert solver.minimax(solver.after(referee, move), {}) == solver.minimax(referee, {})


@pytest.mark.parametrize(("spring", "points"), [(False, 8), (True, 16)])
def test_a_whole_deal_is_won_with_every_doubling(spring, points):
    deal = {"game": "doudizhu", "rules": {"spring": spring}, "landlord": 0, "hands": STRONG}
    with pytest.raises(envs.BadInput, match=f"scores .{points} with 3456789TJQKA, but before"):
        kkota.solve(deal, limit=20_000)
    moves = ["3456789TJQKA", "pass", "pass"]
    solution = kkota.solve(deal | {"moves": moves})
    assert solution["points"] == points and {"2222", "BR"} <= set(solution["line"])
    assert envs.view_from(deal | {"moves": moves + solution["line"]}).scores[0] == points


@pytest.mark.parametrize(
    ("rules", "call", "calls", "points"),
    [
        ({"auction": "once"}, "bid1", "bid3", 6),
        ({"preset": "contest"}, "bid1", "bid3 pass pass", 12),
        ({"preset": "app"}, "call", "pass show superdouble pass pass", -16),
    ],
)
def test_each_seat_makes_its_best_call(rules, call, calls, points):
    """With the kitty, seat 0 or seat 1 goes out at once. To rob only raises what seat 1 pays."""
    hands = ["33344455566677789", "34888999TTTJJJQQQ", "567TJQKKKAAA222BR"]
    deal = {"game": "doudizhu", "rules": rules, "hands": hands, "first_bidder": 2}
    solution = kkota.solve(deal | {"moves": ["pass", call]}, limit=100_000)
    assert (solution["line"][:-1], solution["points"]) == (calls.split(), points)


def test_a_sure_winner_runs_and_nobody_stops():
    solution = kkota.solve({"game": "sasaki", "hands": LONE}, limit=1_000_000)
    assert (solution["line"][:4], solution["points"]) == (["run", "pass", "pass", "pass"], 12)
    assert solution["winning"] == ["pass", "run"]
