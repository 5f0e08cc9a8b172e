"""The numbers and wording that differ from one kind of listener to the next."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Profile:
    """How one listener judges on its own.

    `threshold` and `margin` are in its own `unit`; a score within `margin` below the threshold is a close call.
    `hidden_size` and `learning_rate` are for training a head.
    """

    unit: str
    threshold: float
    margin: float
    scale: tuple[float, float]
    caveat: str
    is_cosine: bool = False
    hidden_size: int = 512
    learning_rate: float = 1e-3


# Thresholds, hidden sizes and learning rates are the paper's. The margin is not fitted.
MS_CLAP = Profile(
    unit="cosine similarity",
    threshold=0.3,
    margin=0.03,
    scale=(-0.2, 0.8),
    caveat="Zero-shot verdicts are weak: the paper's rule has an F1 of about 52, and flagging everything gets 50.",
    is_cosine=True,
)
LAION_CLAP = replace(MS_CLAP, threshold=0.45, hidden_size=256, learning_rate=1e-4)
# These two thresholds are from `calibrate hear`: Whisper's on clips of one class, and YAMNet's with mixed ones too.
WHISPER = Profile(
    unit="standard deviations above the vocabulary's mean",
    threshold=1.06,
    margin=0.1,
    scale=(-2.0, 4.0),
    caveat="Whisper is a speech model. It confuses similar sounds, and its first guess is usually wrong.",
)
YAMNET = Profile(
    unit="logarithm of the chance of the nearest classes",
    threshold=-3.25,
    margin=0.3,
    scale=(-8.0, 0.0),
    caveat="YAMNet knows 521 classes of sound. It misses quiet ones, and cannot tell a man from a woman.",
)
PROFILES = {"ms-clap": MS_CLAP, "laion-clap": LAION_CLAP, "yamnet": YAMNET, "whisper": WHISPER}


def kind_of(listener: str) -> str:
    """A spec without its file or name."""
    return listener.partition(":")[0]


def profile_of(listener: str) -> Profile:
    return PROFILES[kind_of(listener)]


def hears_every_moment(listener: str) -> bool:
    return profile_of(listener) is YAMNET
