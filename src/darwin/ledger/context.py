"""The dependencies that a command or task loads once and passes to the library."""

from dataclasses import dataclass
from functools import cached_property

from darwin.ledger import Ledger, open_ledger
from darwin.settings import Settings, load_settings


@dataclass(frozen=True)
class Context:
    """The settings and the ledger. The ledger opens on first use, so a command that needs none creates none."""

    settings: Settings

    @cached_property
    def ledger(self) -> Ledger:
        return open_ledger(self.settings)

    def with_settings(self, **overrides: object) -> Context:
        return Context(self.settings.model_copy(update=overrides))

    def __reduce__(self) -> tuple[type[Context], tuple[Settings]]:
        """Omit the ledger: another process opens its own connections."""
        return Context, (self.settings,)


def load_context() -> Context:
    return Context(load_settings())
