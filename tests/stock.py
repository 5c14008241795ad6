"""Scores by namesake, and by transformers used as its documentation shows."""

from copy import copy

import numpy as np
import tiny
import torch
import transformers

from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings


def scores_of(folder, items=tiny.ITEMS, device="cpu", **settings):
    return scores_by(Scorer.load(folder, ScorerSettings(**settings), device), items)


def scores_by(scorer, items=tiny.ITEMS, budget=None):
    scorer = copy(scorer)
    scorer.token_budget = budget or scorer.token_budget
    return np.concatenate(scorer.score(scorer.encoder.encode(items)))


def prompt_of(item):
    return "Q: " + f"{item.context} {item.question}".strip() + "\nA:"


@torch.no_grad()
def stock_likelihoods(folder, items=tiny.ITEMS, model=None):
    model = model or transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    scores = []
    for item in items:
        for choice in item.choices:
            ids = tokenizer(f"{prompt_of(item)} {choice}", return_tensors="pt").input_ids
            start = len(tokenizer(prompt_of(item)).input_ids)
            logs = model(input_ids=ids[:, :-1]).logits[0, start - 1 :].log_softmax(-1)
            scores.append(logs.gather(1, ids[0, start:, None]).sum().item())
    return scores
