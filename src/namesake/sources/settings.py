"""Where a public data set is published."""

from pydantic import Field

from namesake.settings import Settings


class Source(Settings):
    file: str = Field(description="The file's name in a mirror folder")
    primary: str = Field(description="The publisher's address")
    archive: str = Field(description="An address of the pinned release")
    records_sha256: str = Field(description="Digest of the pinned release's parsed records")
    revised: bool = Field(
        False, description="The publisher revises the file, so only the archive must match the pin"
    )
