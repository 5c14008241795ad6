"""Hold the pair generator against the published adversarial pairs."""

from pathlib import Path

from namesake.conjnli.creation.check import check_generator
from namesake.conjnli.creation.settings import Creation
from namesake.conjnli.creation.text import load_parser
from namesake.conjnli.tables import generator_table
from namesake.manifest import data_file
from namesake.nli.read import read_published
from namesake.outputs.markup import write_table


def run(*, published: Path, tables: list[Path], settings: Creation) -> None:
    pairs = read_published(data_file(published), labelled=True)
    shares = check_generator(pairs, load_parser(settings.parser), settings)
    write_table(generator_table(shares), *tables)
