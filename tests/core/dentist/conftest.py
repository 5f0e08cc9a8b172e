import pytest

from core import ImageSettings, check_image
from core.english.edits import edited


@pytest.fixture
def quick(models, photo):
    """Treat an answer with the `quick` reviewer, its real tagger, and scripted witnesses."""

    def treat(subject, answer, question="Describe the image.", detector=None, vqa=None, image=photo, **options):
        models.update({"hf:scripted": subject, "hf:detector": detector, "hf:vqa": vqa})
        witnesses = {"detector": detector and "hf:detector", "vqa": vqa and "hf:vqa"}
        chosen = {"model": "hf:scripted", "reviewer": "quick", **witnesses, **options}
        record = check_image(image, question, answer, ImageSettings(**chosen))
        assert edited(record["original"], record["edits"]) == record["final"]
        return record

    return treat
