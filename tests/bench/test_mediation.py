import io

import pandas as pd
import pytest
import tiny

from namesake.cli import main


@pytest.mark.long
def test_the_benchmark_compares_like_with_like(tmp_path, capsys):
    assert main(["bench", "mediation", "--model", str(tiny.save_model(tmp_path, "gpt2"))]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t", index_col="case")
    assert table["mediators"].to_dict() == {
        "neurons-exact": 96,
        "neurons-screened": 96,
        "heads-exact": 8,
    }
    assert table["max_abs_diff"].drop("neurons-screened").max() < 1e-4
    assert set(table["weights"]) == {"pretrained"}
