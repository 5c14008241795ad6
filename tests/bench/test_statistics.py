import io
import subprocess
import sys

import pandas as pd
import pytest


@pytest.mark.long
def test_the_benchmark_estimates_every_pair_of_groups():
    script = """from namesake.bench import statistics
from namesake.cli import main
statistics._TEMPLATES, statistics._GROUPS = 10, 3
main(["bench", "statistics"])"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    table = pd.read_csv(io.StringIO(printed), sep="\t")
    # 3 overall; 4 for each of 5 contrasts; 4 for each of 5 lists.
    assert table["estimates"].tolist() == [43] * 6
