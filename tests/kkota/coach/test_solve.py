import json

import pytest

import envs
import kkota
from agents.solver import solving
from tests.helpers import steered_deals

PUZZLE = {"game": "doudizhu", "landlord": 0, "turn": 0, "hands": ["45569TKA2", "4588TJKB", ""]}


def test_the_command_prints_what_the_function_gives(cli, tmp_path):
    second = PUZZLE | {"moves": ["6"]}
    (tmp_path / "two.jsonl").write_text("\n".join(map(json.dumps, [PUZZLE, second])))
    status, output = cli("solve", "two.jsonl")
    one, two = output.split("two.jsonl, line 2:")
    assert status == 0 and "seat 0 scores +1.\nBest move: 5\nWinning moves: 5\n" in one
    assert "Play to the end: 0:5, 1:" in one and "seat 1 scores +1." in two
    assert json.loads(cli("solve", "two.jsonl", "--index", 1, "--json")[1]) == kkota.solve(second)


@pytest.mark.parametrize(
    ("deal", "flags", "cause"),
    [
        (PUZZLE, "--limit 20", "limit of 20 positions: give a larger --limit"),
        (PUZZLE, "--limit 0", "--limit must be a whole number"),
        (PUZZLE | {"hands": ["3", None, ""]}, "", "every hand must be given to solve"),
        (PUZZLE | {"hands": ["3", "4", ""], "moves": ["3"]}, "", "the deal is over"),
    ],
)
def test_what_cannot_be_solved_is_refused(cli, tmp_path, deal, flags, cause):
    (tmp_path / "deal.json").write_text(json.dumps(deal))
    status, output = cli("solve", "deal.json", *flags.split())
    assert (status, cause in output) == (2, True), output


def test_python_gets_control_between_slices_of_work(monkeypatch):
    """That is when Ctrl-C takes effect."""
    monkeypatch.setattr(solving, "SLICE", 1000)
    deal, shares = next(steered_deals("sasaki", 1)) | {"moves": []}, []
    with pytest.raises(envs.BadInput, match="limit of 10,000 positions"):
        solving.solve_state(*envs.records.deals.state_of(deal), 10_000, shares.append)
    assert len(shares) >= 10 and shares == sorted(shares) and shares[-1] == 1
