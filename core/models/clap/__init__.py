"""The audio paper's two listeners, and one that needs neither's package. Their settings are the paper's."""

import sys
from dataclasses import replace
from importlib.util import find_spec

from core.models.downloads import on_hub
from core.models.roles import Profile

BYTE_PAIRS = ("config.json", "vocab.json", "merges.txt", "tokenizer.json")

MS_CLAP = Profile(
    spec="ms-clap",
    adapter="core.models.clap.networks:MsClap",
    name="MS-CLAP",
    about="Microsoft's model of sounds and their captions, as in the paper",
    weights=on_hub("microsoft/msclap", "CLAP_weights_2023.pth"),
    other_files=on_hub("gpt2", *BYTE_PAIRS, "model.safetensors"),
    unit="cosine similarity",
    threshold=0.3,
    margin=0.03,  # not fitted
    scale=(-0.2, 0.8),
    caveat="Zero-shot verdicts are weak: the paper's rule has an F1 of about 52, and flagging everything gets 50.",
    is_cosine=True,
)
LAION_CLAP = replace(
    MS_CLAP,
    spec="laion-clap",
    adapter="core.models.clap.networks:LaionClap",
    name="LAION-CLAP",
    about="LAION's model of sounds and their captions, as in the paper",
    weights=on_hub("lukewys/laion_clap", "630k-audioset-best.pt"),
    other_files=[
        *on_hub("roberta-base", *BYTE_PAIRS, "tokenizer_config.json", "model.safetensors"),
        *on_hub("bert-base-uncased", "config.json", "vocab.txt", "tokenizer_config.json"),
        *on_hub("facebook/bart-base", *BYTE_PAIRS),
    ],
    threshold=0.45,
    hidden_size=256,
    learning_rate=1e-4,
)
HF_CLAP = replace(
    LAION_CLAP,
    spec="hf-clap",
    adapter="core.models.clap.networks:TransformersClap",
    name="CLAP",
    about="LAION's model of sounds and their captions, as transformers runs it",
    weights=on_hub(
        "laion/clap-htsat-unfused",
        "pytorch_model.bin",
        *BYTE_PAIRS,
        "tokenizer_config.json",
        "special_tokens_map.json",
        "preprocessor_config.json",
    ),
    other_files=(),
)
PACKAGES = {MS_CLAP.spec: "msclap", LAION_CLAP.spec: "laion_clap"}


def missing_package(spec: str) -> str:
    """Return what to tell a user who asks for a listener whose package is not installed, or else nothing."""
    package = PACKAGES.get(spec.partition(":")[0])
    if not package or find_spec(package):
        return ""
    remedy = "install Second Opinion under Python 3.12" if sys.version_info >= (3, 13) else f"pip install {package}"
    return f"The {package} package is not installed. Use the listener {HF_CLAP.spec} in its place, or {remedy}."
