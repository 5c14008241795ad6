"""The ConjNLI study's config."""

from namesake.settings import Settings
from namesake.sources.settings import Pretrained


class ConjNli(Settings):
    def pretrained(self) -> list[Pretrained]:
        return []
