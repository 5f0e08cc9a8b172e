"""FaithScore's facts (Jing et al., 2024): short statements about a photo, which people labelled true or false."""

from core import check_image
from core.batch.checks import image_job
from core.batch.jobs import successes
from core.errors import InputError
from core.evaluation.datasets import DESCRIBE, Dataset, overview
from core.evaluation.details import LABELS, by_label
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.rows import Row


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    """Each fact is checked alone, as if it were a whole answer."""

    def work(row: Row) -> ImageRecord:
        return check_image(data.image(row), DESCRIBE, row.text("answer"), settings)

    rows = _facts(data)
    done = successes(image_job(work, ("image", "answer", "label"), settings, image=data.image).run(rows, data.out))
    return overview(rows, done) | {"facts": by_label(done)}


def _facts(data: Dataset) -> list[Row]:
    """A row for each fact. Answers about one photo often share one, and it counts once."""
    facts = {}
    for row in data.rows("image", "true_facts|false_facts"):
        for label in LABELS:
            for fact in row.items(f"{label}_facts"):
                facts[row.text("image"), fact, label] = {"image": row.text("image"), "answer": fact, "label": label}
    if not facts:
        raise InputError(f"These rows of {data.file.name} have no facts.")
    return [Row(number, cells, data.file) for number, cells in enumerate(facts.values(), 1)]
