"""How much resampling the tests and intervals use."""

from pydantic import Field

from namesake.settings import Settings


class StatisticsSettings(Settings):
    permutations: int = Field(9999, ge=99, description="Relabellings of the names in a test")
    resamples: int = Field(2000, ge=100, description="Bootstrap resamples in an interval")
