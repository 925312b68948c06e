"""A trunk, a model, an algorithm or a reward: ours or a user's, who is named when it fails."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from envs import BadInput
from envs.checks.errors import brief, lacks_memory
from envs.checks.tracebacks import describe_exception, users_traceback


class PartFailure(BadInput):
    """A user's part raised, or gave what cannot be used. Its note is the user's traceback."""


@dataclass(frozen=True)
class Part:
    origin: object  # first, since unpickling it is what defines `code` in another process
    role: str
    name: str  # as a config holds it, with its keywords
    code: Callable[..., Any]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    built_in: bool = False

    @classmethod
    def ours(cls, role: str, name: str, code: Callable[..., Any], **keywords: Any) -> "Part":
        return cls(None, role, name, code, keywords, built_in=True)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Part":
        return self

    def __str__(self) -> str:
        return f"the {self.role} {self.name}"

    def __call__(self, *arguments: Any) -> Any:
        with self.blamed():
            return self.code(*arguments, **self.keywords)

    def failure(self, cause: str) -> PartFailure:
        return PartFailure(f"{self} {cause}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if self.built_in or isinstance(error, PartFailure) or lacks_memory(error):
                raise
            failure = self.failure(f"raised {describe_exception(error)}")
            failure.add_note(users_traceback(error))
            raise failure from error

    def require(self, made: object, *methods: str) -> None:
        for method in methods:
            if not callable(getattr(made, method, None)):
                raise self.failure(f"has no method {method}")

    def checked(self, what: str, value: Any, shape: Sequence[int], axes: str) -> Tensor:
        """`value`, if it is a tensor of finite real numbers in this shape."""
        if not isinstance(value, Tensor) or not value.is_floating_point():
            kind = f"a tensor of {value.dtype}" if isinstance(value, Tensor) else brief(type(value))
            raise self.failure(f"gave {kind} as its {what}, not a tensor of floats")
        if value.shape != tuple(shape):
            wanted = f"{tuple(shape)}: {axes}"
            raise self.failure(f"gave {what} of shape {tuple(value.shape)}, not {wanted}")
        # A sum is the fastest test. Ours can only diverge, which their callers tell.
        if not self.built_in and not value.detach().sum(dtype=torch.float32).isfinite():
            raise self.failure(f"gave {what} with values that are not finite")
        return value
