"""The compiled code's cache, and its safety."""

import importlib
import shutil
import sys

import numpy as np
import pytest

import envs
from envs.engine import runner
from envs.native.cache import cache_folder
from tests.helpers import ROOT, output_of, python

FILES = {
    "limits.py": "LIMITS = (17, 0)\n",
    "counting.py": """
import limits
from envs.native.compiler import inner

@inner
def count(cards):
    "A docstring."
    return cards + limits.LIMITS[0]
""",
    "main.py": """
from counting import count
from envs.native.compiler import kernel

@kernel
def total(cards):
    return count(cards) * 2

print(total(0), "cached" if total.stats.cache_hits else "compiled")
""",
}


def test_the_cache_serves_neither_damaged_nor_outdated_code(tmp_path, monkeypatch, capsys):
    copies = iter(range(99))

    def run(*changes):
        """In a new folder, as new modules."""
        folder = tmp_path / str(next(copies))
        folder.mkdir()
        for name, text in FILES.items():
            (folder / name).write_text(text.replace(*changes) if changes else text)
        with monkeypatch.context() as patched:
            patched.syspath_prepend(folder)
            importlib.import_module("main")
        for name in FILES:
            del sys.modules[name.removesuffix(".py")]
        return capsys.readouterr().out.strip()

    monkeypatch.setenv("KKOTA_CACHE_DIR", str(tmp_path / "cache"))
    assert [run(), run()] == ["34 compiled", "34 cached"]
    (file,) = (tmp_path / "cache").iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-99], whole[:999] + bytes(999) + whole[1998:]):
        file.write_bytes(damaged)
        assert [run(), run()] == ["34 compiled", "34 cached"]
    assert run('"A docstring."', '# A comment.\n\n    "Other words."') == "34 cached"
    assert run("(17, 0)", "(16, 0)") == "32 compiled"
    assert run("cards + limits", "cards - limits") == "-34 compiled"
    assert run("* 2", "* 3") == "51 compiled"
    monkeypatch.setenv("KKOTA_CACHE_DIR", str(file / "no folder can be made here"))
    assert run() == "34 compiled"


@pytest.mark.slow
def test_a_change_to_a_games_rules_compiles_that_game_again(tmp_path):
    for name in ("sasaki", "doudizhu"):
        envs.make(name).reset()
    for package in ("envs", "kkota"):
        shutil.copytree(ROOT / package, tmp_path / package)
    rules = tmp_path / "envs" / "games" / "doudizhu" / "rules.py"
    source = rules.read_text(encoding="utf-8")
    rules.write_text(source.replace("[seat], HAND_SIZE", "[seat], 16"), encoding="utf-8")
    code = (
        "import envs\nfor name in envs.GAMES: env = envs.make(name); env.reset();"
        " print(env.deal_state().cards_left[0], flush=True)"
    )
    # Without the cache's own files, it would compile both.
    cache = shutil.copytree(cache_folder(), tmp_path / "cache", ignore=not_for_reset)
    environment = {"PYTHONPATH": str(tmp_path), "KKOTA_CACHE_DIR": str(cache)}
    first, notice, second = output_of(
        python("-c", code, cwd=tmp_path, env=environment)
    ).splitlines()
    assert (first, notice[:9], second) == ("12", "Compiling", "16")


def not_for_reset(folder, names):
    return [name for name in names if not name.startswith(("deal-", "play_and_look-"))]


def test_the_tests_run_with_bounds_checks():
    batch = envs.make_batch("sasaki", 2, seed=0)
    tables, states, moves = batch.game.tables, batch.states.copy(), np.array([0])
    with pytest.raises(IndexError):
        runner.first_illegal(tables, states, np.array([2]), moves)
    with pytest.raises(IndexError):
        runner.first_illegal(tables, states[:, :-1].copy(), np.array([0]), moves)
