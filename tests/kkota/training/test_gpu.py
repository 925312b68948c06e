import numpy as np
import pytest
import torch

import kkota
from tests.helpers import TINY, contents


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"algorithm": "dmc"},
        {"algorithm": "tests.odd_parts:Reinforce", "reward": "tests.odd_parts:noisy"},
        {"trunk": "examples/my_parts.py:Recurrent"},
        {"model": "examples/my_parts.py:Bilinear"},
        {"imitate": "games.jsonl"},
        {"settings": {"network.analysis": False}},
        {"settings": {"pool.opponents": ["pretrained-2", "greedy"]}},
    ],
    ids=str,
)
def test_it_trains_on_a_gpu_and_resumes(tmp_path, keys):
    keys, out = {"settings": {}} | keys, tmp_path / "run"
    settings = TINY | {"device": "cuda", "threads": 2} | keys.pop("settings")
    if "imitate" in keys:
        kkota.evaluate(
            "sasaki", ["greedy", "random"], deals=20, out=tmp_path / "match", save_deals=True
        )
        keys["imitate"] = str(tmp_path / "match" / keys["imitate"])
    first = kkota.train("sasaki", steps=6000, out=out, settings=settings, **keys)
    before = contents(out)["agent.safetensors"]
    keys.pop("imitate", None)
    later = kkota.train(resume=out, steps=first["steps"] + 3000, **keys)
    assert later["updates"] > first["updates"] and np.isfinite(list(later["latest"].values())).all()
    assert contents(out)["agent.safetensors"] != before
