"""Load a transformers model from the Hub or a folder, and say what was loaded."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from core.errors import ModelError
from core.models.device import chosen_dtype, device, dtype
from core.models.downloads import HubFile
from core.models.roles import ModelInfo
from core.models.weights import Checkpoint

OVERFLOW_IN_FLOAT16 = ("gemma2", "gemma3")  # the starts of model types that write nothing in it

Reread = Callable[[torch.Tensor], torch.Tensor]


def load(architecture: Any, name: str, precision: torch.dtype | None = None, **options: Any) -> Any:
    """Load a model as `from_pretrained` does, except that a missing weight is an error and not a random tensor."""
    warnings.filterwarnings("ignore", "`past_key_values` is deprecated")  # transformers 4 knows no other name
    with _quiet():
        model, report = architecture.from_pretrained(
            name, dtype=precision or dtype(), output_loading_info=True, trust_remote_code=False, **options
        )
    require_weights(name, report["missing_keys"])
    return model.to(device()).eval().requires_grad_(False)


def rereader(name: str, model: Any) -> Reread:
    """Return a function that reads a weight again, to convert it. The model's own would keep its file in memory."""
    file = HubFile(name, "model.safetensors").cached()
    if not file:
        return lambda weight: weight
    checkpoint = Checkpoint(file)
    keys = {id(weight): key for key, weight in model.named_parameters() if key in checkpoint.names}
    return lambda weight: checkpoint.view(keys[id(weight)]) if id(weight) in keys else weight


def precision_for(name: str) -> torch.dtype:
    """Return the device's usual type, unless this kind of model is known to overflow in it."""
    from transformers import AutoConfig

    if dtype() != torch.float16 or chosen_dtype():
        return dtype()
    model_type = AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
    return torch.float32 if model_type.startswith(OVERFLOW_IN_FLOAT16) else torch.float16


def require_weights(source: str, missing: list[str]) -> None:
    if missing:
        others = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise ModelError(f"{source} lacks the weight {min(missing)}{others}.")


def revision(model: Any) -> str | None:
    return getattr(model.config, "_commit_hash", None)


def info(spec: str, model: Any) -> ModelInfo:
    return ModelInfo(spec=spec, revision=revision(model), precision=str(model.dtype).removeprefix("torch."))


def as_plain_text(text: str, tokenizer: Any) -> str:
    """Blank out control tokens, such as `<image>`, that a user or another model wrote."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.content.startswith(("<", "[")):
            text = text.replace(token.content, " ")
    return text.strip()


def lacks_opening_token(prompt: str, tokenizer: Any) -> bool:
    """Return whether the tokenizer must add the token that opens a text. Some chat templates write it themselves."""
    return not (tokenizer.bos_token and prompt.startswith(tokenizer.bos_token))


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep transformers from listing every weight that it leaves unused, such as all of Qwen2.5-Omni's voice."""
    from transformers import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
