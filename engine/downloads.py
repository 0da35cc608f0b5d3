"""Optional data and models. The app asks before it fetches one; elsewhere, naming one is the request."""

from collections.abc import Callable
from typing import Protocol


class Download(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def megabytes(self) -> int: ...

    def present(self) -> bool:
        """Whether it can be loaded with no network."""

    def fetch(self, progress: Callable[[float, str], None]) -> None:
        """Raises LearnscopeError, saying what to do instead, if it cannot be had."""
