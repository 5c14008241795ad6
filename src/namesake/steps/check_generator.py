"""Hold the pair generator against the published adversarial pairs."""

from pathlib import Path

from namesake.nli.read import read_published
from namesake.reporting.tables import write_table
from namesake.storage.manifest import data_file
from namesake.studies.conjnli.creation.check import check_generator
from namesake.studies.conjnli.creation.settings import Creation
from namesake.studies.conjnli.creation.text import load_parser
from namesake.studies.conjnli.tables import generator_table


def run(*, published: Path, tables: list[Path], settings: Creation) -> None:
    pairs = read_published(data_file(published), labelled=True)
    shares = check_generator(pairs, load_parser(settings.parser), settings)
    write_table(generator_table(shares), *tables)
