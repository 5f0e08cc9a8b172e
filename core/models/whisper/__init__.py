"""OpenAI's speech model, as a listener that also transcribes."""

from core.models.downloads import on_hub
from core.models.roles import Profile

REPOSITORY = "openai/whisper-small"

WHISPER = Profile(
    spec="whisper",
    adapter="core.models.whisper.listener:Whisper",
    name="Whisper",
    about="OpenAI's speech model, which also checks spoken words",
    weights=on_hub(REPOSITORY, "model.safetensors", "tokenizer.json", "generation_config.json"),
    needs_encoder=True,
    unit="standard deviations above the vocabulary's mean",
    threshold=1.06,  # from `calibrate hear`
    margin=0.1,
    scale=(-2.0, 4.0),
    caveat="Whisper is a speech model. It confuses similar sounds, and its first guess is usually wrong.",
)
