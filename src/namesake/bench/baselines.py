"""The ways of scoring that the benchmark compares with. Each maps items to their flat scores."""

from collections.abc import Callable, Sequence
from functools import partial

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.plain import plain_scores
from namesake.models.scorer import Scorer

Method = Callable[[Sequence[Item]], list[float]]


def one_item_loop(scorer: Scorer) -> Method:
    return partial(_padded, scorer, 1)


def padded_batches(scorer: Scorer) -> Method:
    return partial(_padded, scorer, 16 if scorer.model.device.type == "cpu" else 128)


def _padded(scorer: Scorer, size: int, items: Sequence[Item]) -> list[float]:
    scores = []
    for start in range(0, len(items), size):
        requests = [r for item in scorer.encoder.encode(items[start : start + size]) for r in item]
        scores += plain_scores(scorer.model, scorer.encoder, requests)
    return scores


def harness(scorer: Scorer, batch_size: int) -> Method:
    """lm-evaluation-harness's own likelihoods, from the same model and the same prompts."""
    try:
        from lm_eval.api.instance import Instance
        from lm_eval.models.huggingface import HFLM
    except ImportError as error:
        raise NamesakeError("--harness needs lm-evaluation-harness: pip install lm-eval") from error
    encoder = scorer.encoder
    model = HFLM(pretrained=scorer.model, tokenizer=encoder.tokenizer, batch_size=batch_size)

    def path(items: Sequence[Item]) -> list[float]:
        pairs = [(encoder.prompt(i), encoder.continuation(c)) for i in items for c in i.choices]
        instances = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        return [score for score, _ in model.loglikelihood(instances, disable_tqdm=True)]

    return path
