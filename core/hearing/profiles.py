"""The numbers and wording that differ from one listener to the next."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Profile:
    """`threshold` and `margin` are in the listener's own `unit`; scores within `margin` below it are close calls.

    `names_sounds` is whether its favourite in the vocabulary is right often enough to be written into a correction.
    """

    unit: str
    threshold: float
    margin: float
    scale: tuple[float, float]
    hidden_size: int
    learning_rate: float
    names_sounds: bool
    caveat: str

    @property
    def is_cosine(self) -> bool:
        return self.unit == "cosine similarity"


# Thresholds, hidden sizes and learning rates are the paper's. The margin is not fitted.
MS_CLAP = Profile(
    unit="cosine similarity",
    threshold=0.3,
    margin=0.03,
    scale=(-0.2, 0.8),
    hidden_size=512,
    learning_rate=1e-3,
    names_sounds=True,
    caveat="Zero-shot verdicts are weak: the paper's rule has an F1 of about 52, and flagging everything gets 50.",
)
LAION_CLAP = replace(MS_CLAP, threshold=0.45, hidden_size=256, learning_rate=1e-4)
# The threshold is fitted on ESC-10, instrument, animal and speech clips: see docs/audio-figures.md.
WHISPER = Profile(
    unit="standard deviations above the vocabulary's mean",
    threshold=1.06,
    margin=0.1,
    scale=(-2.0, 4.0),
    hidden_size=512,
    learning_rate=1e-3,
    names_sounds=False,
    caveat="Zero-shot verdicts are weak. Whisper is a speech model: it confuses similar sounds, so its first guess "
    "at what it hears is usually wrong.",
)
PROFILES = {"ms-clap": MS_CLAP, "laion-clap": LAION_CLAP, "whisper": WHISPER}


def profile_of(listener: str) -> Profile:
    return PROFILES[listener.partition(":")[0]]
