import pytest
import tiny

from namesake.models.local.loading import load_with_new_head
from namesake.models.local.scorer import Scorer


@pytest.fixture(scope="package", params=["gpt2", "bert", "roberta"])
def scorer(request, tmp_path_factory):
    head = "CausalLM" if request.param == "gpt2" else "MaskedLM"
    folder = tiny.save_model(tmp_path_factory.mktemp(request.param), request.param, head)
    return Scorer(*load_with_new_head(folder, seed=0), token_budget=100)
