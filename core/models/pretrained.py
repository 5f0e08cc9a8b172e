"""Load a transformers model from the Hub or a folder, and say what was loaded."""

from typing import Any

import torch

from core.errors import ModelError
from core.models.device import device, dtype
from core.models.roles import Card


def load(architecture: Any, name: str, precision: torch.dtype | None = None, **options: Any) -> Any:
    """`from_pretrained`, except that a weight missing from the files is an error, not a random tensor."""
    model, report = architecture.from_pretrained(
        name, dtype=precision or dtype(), output_loading_info=True, trust_remote_code=False, **options
    )
    require_weights(name, report["missing_keys"])
    return model.to(device()).eval().requires_grad_(False)


def require_weights(source: str, missing: list[str]) -> None:
    if missing:
        others = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise ModelError(f"{source} lacks the weight {min(missing)}{others}.")


def card(spec: str, model: Any) -> Card:
    revision = getattr(model.config, "_commit_hash", None)
    return {"spec": spec, "revision": revision, "precision": str(model.dtype).removeprefix("torch.")}


def as_plain_text(text: str, tokenizer: Any) -> str:
    """Blank out control tokens, such as `<image>`, that a user or another model wrote."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.content.startswith(("<", "[")):
            text = text.replace(token.content, " ")
    return text.strip()
