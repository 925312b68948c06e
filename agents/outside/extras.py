"""Optional packages."""

from importlib import import_module
from typing import Any

from envs import BadInput


class MissingExtra(BadInput, ImportError):
    """An optional package is not installed."""


def need(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f'{purpose} needs the extra "{extra}" ({error}).'
            f' In a clone of Kkota, run: pip install ".[{extra}]"'
        ) from None
