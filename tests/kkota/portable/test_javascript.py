import json
import shutil
import subprocess

import pytest

import kkota
from tests.browser import CHROMIUM, chromium
from tests.manual import blocks_in
from tests.portable import EXAMPLE, LOAD_PLAYER, static_site

READY = shutil.which("node") and (EXAMPLE / "node_modules").is_dir()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not READY, reason="it needs Node, and npm ci in examples/portable"),
]


def vectors_of(models, game):
    return json.loads((models / f"{game}.vectors.json").read_text())


def assert_agree(answers, vectors):
    for answer, vector in zip(answers, vectors, strict=True):
        assert answer["move"] == vector["move"]
        for key in ("policy", "points", "win"):
            assert answer[key] == pytest.approx(vector[key], rel=1e-3, abs=1e-3)


def test_the_bot_plays_a_match_as_the_model_does(models):
    model = models / "sasaki.onnx"
    both = {"bot": f"exec:node '{EXAMPLE / 'bot.js'}' '{model}'", "model": model}
    results = kkota.evaluate("sasaki", both, deals=3, workers=1, strict=True)
    assert results["matches"][0]["points"]["mean"] == 0


def test_the_manuals_program_plays_and_the_bot_refuses_another_game(models):
    (code,) = (code for language, code in blocks_in("docs/portable.md") if language == "js")
    code = code.replace("./kkota.js", (EXAMPLE / "kkota.js").as_uri())
    options = {"text": True, "capture_output": True, "cwd": models, "timeout": 120}
    run = subprocess.run(["node", "--input-type=module"], input=code, **options)
    assert run.stdout.strip() in ("pass", "K"), run.stderr
    vectors = vectors_of(models, "doudizhu")
    lines = "\n".join(
        json.dumps(v["position"]) for v in [*vectors, vectors_of(models, "sasaki")[0]]
    )
    run = subprocess.run(["node", EXAMPLE / "bot.js", "doudizhu.onnx"], input=lines, **options)
    assert_agree(list(map(json.loads, run.stdout.splitlines())), vectors)
    assert (run.returncode, "this model plays doudizhu" in run.stderr) == (1, True)


SLIPS = {
    "cards_left: [1,2] does not fit the shape [4]": {"cards_left": [1, 2]},
    'hand: "<" is none of': {"hand": "<b>3</b>"},
    'seat: "0" is no whole number': {"seat": "0"},
    'rules: "preset" is none of': {"rules": {"preset": "app"}},
    "without a start they must make 48": {"history": []},
    "start.unseen: it is missing": {"start": {}},
    "the hand does not hold": {"legal_moves": ["3333", "AAAA"]},
}


@pytest.mark.skipif(not CHROMIUM, reason="it needs Chromium")
def test_the_page_plays_from_static_files_and_names_each_slip(models):
    vectors, outside = vectors_of(models, "sasaki"), []
    with static_site(models) as address, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda asked: asked.url.startswith(address) or outside.append(asked))
        page.goto(address + "?model=sasaki")
        page.get_by_text(f"Move: {vectors[0]['move']}.").wait_for()
        assert page.locator("td").first.inner_text() == vectors[0]["move"]
        late = next(v["position"] for v in vectors if len(v["position"]["history"]) > 20)
        for cause, change in SLIPS.items():
            page.fill(
                "textarea", json.dumps({k: v for k, v in late.items() if k != "start"} | change)
            )
            page.click("button")
            page.get_by_role("alert").filter(has_text=cause).wait_for()
        page.evaluate(LOAD_PLAYER, "sasaki")
        answers = [page.evaluate("(one) => play(one)", vector["position"]) for vector in vectors]
    assert_agree(answers, vectors)
    assert outside == []
