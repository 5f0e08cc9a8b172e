"""The examples of each tab. Their sources are in assets/examples/CREDITS.md."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

ASSETS = Path(str(files("assets")))
FOLDER = ASSETS / "examples"
DESCRIBE = "Describe this image in detail."


@dataclass(frozen=True)
class Example:
    """Inputs that run at a click. Without an `answer`, the model writes its own."""

    label: str
    name: str
    question: str = "What do you hear?"
    answer: str = ""
    soundtrack: str = ""

    @property
    def files(self) -> list[str | None]:
        return [str(FOLDER / name) if name else None for name in (self.name, self.soundtrack)]


SOUNDS = (
    Example("A cat’s picture over drums", "cat_over_drums.mp4"),
    Example(
        "Half right, and misquoted",
        "launch.mp4",
        answer='I hear a man speaking and a dog barking. He says "the weather is fine for the launch". '
        'Then he says "we have lost the second engine".',
    ),
    Example("A leading question", "cat_over_drums.mp4", "Is a cat meowing?", "Yes."),
    Example("A swapped soundtrack", "launch.mp4", soundtrack="cat_over_drums.mp4"),
    Example("No sound at all", "silent_coffee.mp4", answer="I hear coffee pouring. The cup is red."),
)
IMAGES = (
    Example(
        "Invented objects",
        "coffee.jpg",
        "What is on the table?",
        "A cup of coffee stands on a white saucer, next to a spoon and a laptop. A cat sleeps beside it.",
    ),
    Example("A wrong yes", "cat.jpg", "Is there a dog in the image?", "Yes, there is a dog in the image."),
    Example("The model’s own description", "coffee.jpg", DESCRIBE),
    Example("A portrait", "astronaut.jpg", DESCRIBE),
    Example("A reasoning question", "rocket.jpg", "What will probably happen next?"),
)
