"""The mediation studies' config."""

from namesake.settings import Settings


class Mediation(Settings):
    pass
