import json

import pytest

import envs
from kkota.coach.sources import deals_in, known_steps
from tests.helpers import steered_deals

PEASANT = {"game": "doudizhu", "hands": [None, None, "33445566778899TTJ"], "landlord": 0}
TWENTY = {"game": "doudizhu", "hands": ["3344556677889TTJQKA2", None, None], "moves": ["bid3"]}


def lines(*deals):
    return "\n".join(map(json.dumps, deals))


def test_each_position_of_a_file_is_advised(cli, tmp_path):
    first, second = (PEASANT | {"moves": moves} for moves in (["3"], ["22", "pass"]))
    (tmp_path / "two.jsonl").write_text(lines(first, envs.view_from(second).to_dict()))
    status, output = cli("advise", "two.jsonl", "--agent", "greedy", "--rule", "spring=true")
    one, two = output.split("two.jsonl, line 2:")
    assert (status, "Assumed to pass in phase play: seat 1." in one) == (0, True), output
    assert "Assumed" not in two and "pass" in two.partition("best first")[2]


def test_a_position_without_a_move_is_named(cli, tmp_path):
    (tmp_path / "two.jsonl").write_text(lines(PEASANT | {"moves": ["3"]}, PEASANT))
    status, output = cli("advise", "two.jsonl", "--agent", "greedy")
    assert (status, "line 2: seat 0 moves before seat 2" in output) == (2, True), output


def test_replay_says_that_a_file_has_more_deals(cli, tmp_path):
    (tmp_path / "two.jsonl").write_text(lines(*[PEASANT | {"moves": ["3"]}] * 2))
    assert "--index" in cli("replay", "two.jsonl", "--agent", "greedy")[1]
    assert "--index" not in cli("replay", "two.jsonl", "--agent", "greedy", "--index", 1)[1]


def test_a_folder_is_read_whole_and_the_rest_is_named(tmp_path, capsys):
    deals = list(steered_deals("doudizhu", 4))
    texts = {"a.json": lines(deals[0]), "b.jsonl": lines(*deals[1:3]), "c.JSON": lines(deals[3])}
    others = {"a.json.bak": lines(deals[0]), "notes.txt": "x", "plan.json": "{}"}
    for name, text in (texts | others | {"results.json": '{"all_rules": {}}'}).items():
        (tmp_path / name).write_text(text)
    (tmp_path / "old").mkdir()
    assert list(deals_in(tmp_path, None, {})) == deals
    told = capsys.readouterr().err
    assert all(name in told for name in (*others, "results.json", "old")) and "b.jsonl" not in told
    (tmp_path / "b.jsonl").write_text(texts["b.jsonl"][:50])
    with pytest.raises(envs.BadInput, match=r"b\.jsonl, line 1: not valid JSON"):
        list(deals_in(tmp_path, None, {}))
    for name in texts:
        (tmp_path / name).unlink()
    with pytest.raises(envs.BadInput, match="--save-deals"):
        list(deals_in(tmp_path, None, {}))


def test_bids_are_judged_only_with_the_kitty(capsys):
    with pytest.raises(envs.BadInput, match='"kitty"'):
        known_steps(TWENTY)
    played = TWENTY | {"moves": ["bid3", "33"]}
    assert [move for _, move in known_steps(played)] == ["33"]
    assert '"kitty"' in capsys.readouterr().err
    assert [move for _, move in known_steps(played | {"kitty": "KA2"})] == ["bid3", "33"]
    assert not capsys.readouterr().err
