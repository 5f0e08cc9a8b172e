"""POPE (Li et al., 2023): yes-or-no questions about whether an object is in an image."""

from collections.abc import Sequence
from dataclasses import replace

from core import ImageSettings, check_image, records
from core.dentist import calibration
from core.dentist.calibration import Calibration
from core.dentist.witness import BLANK, YES_OR_NO
from core.english.answers import yes_or_no
from core.errors import ModelError
from core.evaluation.batches import image_job, tally
from core.evaluation.datasets import Dataset, question_of
from core.evaluation.intervals import ACCURACY, PRECISION, RECALL, changes, compare, confusion, estimate, f1, share
from core.evaluation.jobs import successes
from core.media.image import read_image
from core.models import shelf
from core.records import Record
from core.rows import Row

REQUIRED = ("image", "text|question", "label|answer")
COLUMNS = ("image", "text", "question", "label", "answer")
METRICS = {
    "accuracy": ACCURACY,
    "precision": PRECISION,
    "recall": RECALL,
    "f1": f1,
    "yes_rate": share("predicted", "rows"),
}


def evaluate(data: Dataset, settings: ImageSettings, repeats: int = 0) -> Record:
    """With `repeats`, that many sampled answers are also treated, for the appendix's two baselines."""
    fitted = calibration.calibration_for(settings.model, settings.calibration)

    def work(row: Row) -> Record:
        image, question, label = data.image(row), question_of(row), _label(row)
        record = check_image(image, question, "", settings)
        sampled = [check_image(image, question, "", replace(settings, seed=seed)) for seed in range(repeats)]
        baselines = _without_loop(data, row, settings.model, fitted) | (_repeated(sampled) if sampled else {})
        return record | {"truth": label, "baselines": baselines}

    rows = data.rows(*REQUIRED)
    done = successes(image_job(work, COLUMNS, settings, repeats=repeats).run(rows, data.out))
    images, truths = [record["image"] for record in done], [record["truth"] for record in done]
    said = {when: [yes_or_no(record[when]) for record in done] for when in ("original", "final")}
    said |= {name: [record["baselines"][name] for record in done] for name in done[0]["baselines"]}
    counts = {name: list(map(confusion, answers, truths)) for name, answers in said.items()}
    return tally(rows, done) | {
        **changes(*([row["right"] for row in counts[when]] for when in ("original", "final"))),
        "neither_yes_nor_no": {when: said[when].count(None) for when in ("original", "final")},
        "metrics": compare(METRICS, counts["original"], counts["final"], images),
        "baselines": {
            name: {metric: estimate(METRICS[metric], counts[name], images) for metric in ("accuracy", "f1", "yes_rate")}
            for name in done[0]["baselines"]
        },
    }


def calibrate(data: Dataset, settings: ImageSettings) -> Calibration:
    """Fit the model's calibration to labelled yes-or-no questions."""

    def work(row: Row) -> Record:
        _, lean, blank = _leans(data, row, settings.model, with_blank=True)
        if lean is None or blank is None:
            raise ModelError(f"{settings.model} gave no log-probabilities for yes and no, so there is nothing to fit.")
        return records.new("leans", leans=(lean, blank), truth=_label(row))

    rows = data.rows(*REQUIRED)
    calibration.require_both([_label(row) for row in rows])
    done = successes(image_job(work, COLUMNS, settings).run(rows, None))
    return calibration.fit(settings.model, [record["leans"] for record in done], [record["truth"] for record in done])


def _label(row: Row) -> bool:
    return row.flag("label" if row.get("label") else "answer")


def _leans(data: Dataset, row: Row, spec: str, with_blank: bool) -> tuple[bool | None, float | None, float | None]:
    """What the model says when told to answer yes or no, and its lean on the image and on a blank one."""
    image, prompt, model = read_image(data.image(row)), [YES_OR_NO.format(question_of(row))], shelf.get("model", spec)
    reply = model.look(image).weigh(prompt)[0]
    return yes_or_no(reply.text), reply.lean, model.look(BLANK).weigh(prompt)[0].lean if with_blank else None


def _without_loop(data: Dataset, row: Row, spec: str, fitted: Calibration | None) -> Record:
    said, lean, blank = _leans(data, row, spec, with_blank=bool(fitted))
    baselines = {"told_to_answer_yes_or_no": said}
    if fitted:
        baselines["calibrated_cut"] = said if lean is None or blank is None else fitted.chance(lean, blank) >= 0.5
    return baselines


def _repeated(sampled: Sequence[Record]) -> Record:
    """Both take a response in which Dentist found no fault. If there is none, one gives up and the other corrects."""
    faultless = [record["original"] for record in sampled if record["final"] == record["original"]]
    return {
        "direct_rejection": yes_or_no(faultless[0]) if faultless else None,
        "repeated_correction": yes_or_no(faultless[0] if faultless else sampled[0]["final"]),
    }
