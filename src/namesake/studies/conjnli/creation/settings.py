"""What decides the generated pairs, besides the text."""

from typing import Literal

from pydantic import Field

from namesake.settings import Settings

Operation = Literal["remove", "add", "replace"]


class Creation(Settings):
    parser: str = Field("en_core_web_sm", description="A spaCy English pipeline's name or folder")
    operations: list[Operation] = Field(
        ["remove", "add", "replace"], min_length=1, description="What may be done to a conjunct"
    )
    per_sentence: int | None = Field(1, ge=1, description="Pairs from a sentence; null for all")
    disjunction: Literal["published", "boolean"] = Field(
        "published", description="Label or as the published pairs do, or by logic"
    )
    collective_words: list[str] = Field(
        ["total", "combined", "group", "together", "altogether", "collectively", "jointly"],
        description="Words that make an and of nouns non-boolean",
    )
