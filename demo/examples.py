"""The examples of each tab. Their sources are in assets/examples/CREDITS.md."""

from dataclasses import dataclass
from pathlib import Path

from demo.render import ASSETS


@dataclass(frozen=True)
class Example:
    label: str
    name: str
    answer: str = ""
    question: str = ""

    @property
    def file(self) -> Path:
        return ASSETS / "examples" / self.name


SOUNDS = (
    Example("A cat’s picture over drums", "cat_over_drums.mp4", "I hear a cat meowing. I also hear drums playing."),
    Example("A describer that cannot hear", "launch.mp4"),
    Example(
        "Half right, and misquoted",
        "launch.mp4",
        'I hear a man speaking and a dog barking. He says "the weather is fine for the launch". '
        'Then he says "we have lost the second engine".',
    ),
    Example("No sound at all", "silent_coffee.mp4", "I hear coffee pouring. The cup is red."),
)
IMAGES = (
    Example(
        "An invented object",
        "coffee.jpg",
        "A cup of coffee stands on a saucer, next to a spoon and a laptop. A cat sleeps beside it.",
        "What is on the table?",
    ),
    Example("A wrong yes", "cat.jpg", "Yes, there is a dog in the image.", "Is there a dog in the image?"),
    Example("The model’s own description", "astronaut.jpg", question="Describe this image in detail."),
    Example("A reasoning question", "rocket.jpg", question="What will probably happen next?"),
)
