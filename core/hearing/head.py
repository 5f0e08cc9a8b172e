"""The paper's trained classifier, over a listener's frozen embeddings, and its file."""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from core import records
from core.errors import InputError
from core.hearing.calibration import YAMNET
from core.media.limits import require_file
from core.models import registry
from core.models.adapters import LISTENER
from core.models.roles import Matrix, kind_of
from core.records.hear import HeadInfo


class Head(nn.Module):
    """Gives the logit of "hallucinated" for pairs of a sound and a sentence."""

    def __init__(self, listener: str, sound_width: int, text_width: int, hidden_size: int) -> None:
        super().__init__()
        self.listener = listener
        self.info: HeadInfo | None = None  # once it has been read from a file
        self.sound = nn.Linear(sound_width, hidden_size)
        self.text = nn.Linear(text_width, hidden_size)
        self.out = nn.Linear(hidden_size, 1)

    def forward(self, sounds: torch.Tensor, texts: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.out(self.sound(sounds).relu() * self.text(texts).relu())
        return logits[..., 0]

    @torch.inference_mode()
    def support(self, windows: Matrix, texts: Matrix) -> Matrix:
        """Return the chance that each text is true of each window, shaped (window, text)."""
        if (windows.shape[1], texts.shape[1]) != (self.sound.in_features, self.text.in_features):
            raise InputError(f"This head does not fit the embeddings of {self.listener}. Train it again.")
        logits = self.forward(torch.tensor(windows)[:, None], torch.tensor(texts)[None])
        return (-logits).sigmoid().numpy()

    def write(self, file: Path) -> None:
        metadata = {"format": str(records.FORMAT), "kind": "head", "listener": self.listener}
        records.write(file, save(self.state_dict(), metadata))

    @classmethod
    def read(cls, path: str | Path) -> "Head":
        file = require_file(path, "a head")
        try:
            with safe_open(file, "pt") as stored:
                metadata = stored.metadata() or {}
                records.require_format(metadata["format"], file)
                weights = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
            listener = metadata["listener"]
            if kind_of(listener) not in LISTENER.loaders.keys() - {YAMNET}:
                raise KeyError(listener)
            hidden_size, sound_width = weights["sound.weight"].shape
            _, text_width = weights["text.weight"].shape
            with registry.building:
                head = cls(listener, sound_width, text_width, hidden_size)
            head.load_state_dict(weights)
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"{file.name} is not a head that `second-opinion train` wrote.") from error
        if not all(weight.isfinite().all() for weight in head.parameters()):
            raise InputError(f"{file.name} is damaged: some of its weights are not numbers.")
        head.info = HeadInfo(listener=listener, **records.fingerprint(file))
        return head
