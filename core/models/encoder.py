"""A small sentence encoder."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

from core.models import pretrained
from core.models.device import inference
from core.models.roles import Matrix

MAX_TOKENS = 256  # the length that it was trained on
TEXTS_PER_PASS = 64


class SentenceEncoder:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = pretrained.load(AutoModel, name, torch.float32)
        self.card = pretrained.card(f"hf:{name}", self.model)

    @inference
    def embed(self, texts: Sequence[str]) -> Matrix:
        """One unit vector for each text."""
        batches = [list(texts[start : start + TEXTS_PER_PASS]) for start in range(0, len(texts), TEXTS_PER_PASS)]
        return torch.cat([self._embed(batch) for batch in batches]).cpu().numpy()

    def _embed(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        states = self.model(**tokens.to(self.model.device)).last_hidden_state
        return torch.nn.functional.normalize((states * tokens["attention_mask"][..., None]).sum(dim=1), dim=-1)
