"""A new encoder is one new file."""

import numpy as np
import pytest

import agents
import envs
import kkota
from agents import encoders
from tests.helpers import TINY

SOURCE = """
import numpy as np

from agents.encoders import analysis_1
from envs.encoding.layout import Layout

EXTRA = Layout()
EXTRA.add("moves", 1, "how many legal moves there are, up to 100", 100)


class Encoder(analysis_1.Encoder):
    @staticmethod
    def decision_layout(game):
        return analysis_1.Encoder.decision_layout(game) + EXTRA

    def decision_features(self):
        counts = np.diff(self.source.starts).clip(max=100).astype(np.int8)
        return np.c_[super().decision_features(), counts]
"""


@pytest.mark.slow
def test_a_run_grows_into_it_and_its_file_names_it(runs, tmp_path, monkeypatch):
    (tmp_path / "counting_1.py").write_text(SOURCE)
    settings = TINY | {"network.encoder": "counting-1"}
    with monkeypatch.context() as patched:
        patched.setattr(encoders, "__path__", [*encoders.__path__, str(tmp_path)])
        kkota.train(start_from=runs["sasaki"], steps=3000, settings=settings, out=tmp_path / "run")
        before, after = agents.load(runs["sasaki"]), agents.load(tmp_path / "run")
        assert after.network.settings.encoder == "counting-1"
        assert after.network.model.trunk.observation.weight[:, -1].any()
        decisions = envs.make_batch("sasaki", 20, seed=0).pending()
        assert np.abs(after.logits(decisions) - before.logits(decisions)).max() < 0.05
    with pytest.raises(envs.BadInput, match=r"encoder 'counting-1'.*upgrade"):
        agents.load(tmp_path / "run")
    with pytest.raises(
        envs.BadInput, match="choose from analysis-1, cards-1, history-1, observation-1"
    ):
        kkota.train("sasaki", settings=settings, out=tmp_path / "other")
