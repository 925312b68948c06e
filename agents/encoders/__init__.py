"""What our networks read, by version. A saved network names its encoder, which never changes.

An encoder is one file here, `NAME_VERSION.py`, with a class `Encoder` that subclasses
`observation_1.Encoder`. It is then named `NAME-VERSION`.
"""

import pkgutil
import re
from functools import cache
from importlib import import_module
from typing import Any

PUBLIC, ANALYSIS = "observation-1", "analysis-1"


def names() -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return [module.replace("_", "-") for module in modules if re.search(r"_\d+$", module)]


@cache
def get_encoder(name: str) -> Any:
    return import_module(f"{__name__}.{name.replace('-', '_')}").Encoder
