"""A small model of natural language inference, which tells whether one text follows from another."""

import warnings
from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from core.models import pretrained
from core.models.device import inference
from core.models.roles import Matrix

LABELS = ("entailment", "contradiction")
MAX_TOKENS = 256
PAIRS_PER_PASS = 16


class CrossEncoder:
    """Any sequence classifier whose labels include `LABELS`."""

    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # DeBERTa's module calls torch.jit.script as it is imported
            self.model = pretrained.load(AutoModelForSequenceClassification, name)
        self.info = pretrained.info(f"hf:{name}", self.model)
        self._columns = [self.model.config.label2id[label] for label in LABELS]

    @inference
    def judge(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each premise and hypothesis, the chances of entailment and of contradiction, shaped (pair, 2)."""
        logits = []
        for start in range(0, len(pairs), PAIRS_PER_PASS):
            batch = list(pairs[start : start + PAIRS_PER_PASS])
            inputs = self.tokenizer(batch, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            logits.append(self.model(**inputs.to(self.model.device)).logits)
        return torch.cat(logits).float().softmax(-1)[:, self._columns].cpu().numpy()
