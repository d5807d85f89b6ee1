"""What a netlist says of a table's headings: `columns(receiver = "Serial")` and `ignore = ["Notes"]`."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Naming:
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # the heading for each role
    ignored: tuple[str, ...] = ()  # headings, and names of sheets

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Takes `columns` and `ignore` out of a method's options."""
        named = options.pop("columns", cls())
        return cls(named.columns, named.ignored + options.pop("ignore", ()))

    def role_of(self, title: str) -> str | None:
        return next((role for role, heading in self.columns.items() if _plain(heading) == _plain(title)), None)

    def ignores(self, title: str) -> bool:
        return any(_plain(heading) == _plain(title) for heading in self.ignored)


def _plain(title: str) -> str:
    """Case and spaces make no difference."""
    return "".join(unicodedata.normalize("NFKC", title).casefold().split())
