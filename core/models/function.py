"""A function of the user's plays the model under test, the describer, the reviewer or the judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL.Image import Image

from core.errors import ModelError, gist
from core.media.clip import Clip
from core.models.roles import Decoding, Message, ModelInfo, Reply, View, answer_only, logit_of
from core.models.specs import Function

LEAST_CHANCE = 1e-6  # how near to 0 or 1 a chance may come


class FunctionModel:
    """This is a function as a model. It decodes in its own way, so the token limit and the seed do not reach it."""

    def __init__(self, spec: Function) -> None:
        self.function = spec.function
        self.name = spec.partition(":")[2]
        self.info = ModelInfo(spec="".join(spec), hears=True, sees=True)

    def look(self, image: Image) -> View:
        return FunctionView(self, image)

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        with TemporaryDirectory() as scratch:
            reply = self.ask(str(clip.as_file(Path(scratch))), question)
        yield Reply(reply.text)

    def decide(self, media: Image | Clip, prompt: str, decoding: Decoding) -> Iterator[Reply]:
        if isinstance(media, Clip):
            return self.describe(media, prompt, decoding)
        return self.look(media).answer(prompt, decoding)

    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply:
        """Join the instructions, the examples and the request into one prompt."""
        return answer_only(self.ask("\n\n".join(message["content"] for message in messages)))

    def ask(self, *arguments: object) -> Reply:
        try:
            returned = self.function(*arguments)
        except Exception as error:
            raise ModelError(f"The function {self.name} raised {type(error).__name__}: {gist(error)}.") from error
        match returned:
            case str(text) | [str(text), None]:
                return Reply(text.strip())
            case [str(text), Real() as chance] if 0 <= float(chance) <= 1:
                return Reply(text.strip(), logit=logit_of(float(chance), LEAST_CHANCE))
            case Real() as chance if 0 <= float(chance) <= 1:
                return Reply("Yes." if float(chance) >= 0.5 else "No.", logit=logit_of(float(chance), LEAST_CHANCE))
        raise ModelError(
            f"The function {self.name} returned {gist(repr(returned))}. "
            "It must return text, or text and a chance of yes from 0 to 1."
        )


@dataclass(frozen=True)
class FunctionView(View):
    """This is a function's view of an image. Each call gets its own copy of the image, which it may change."""

    model: FunctionModel
    image: Image

    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        yield self.model.ask(self.image.copy(), question)

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        return list(self.answer_each(questions, Decoding()))
