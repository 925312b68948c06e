import pytest

import envs
import kkota


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with each game's `portable`, exported under the game's name."""
    folder = tmp_path_factory.mktemp("models")
    for game in envs.GAMES:
        kkota.export("portable", folder / f"{game}.onnx", game=game)
    return folder
