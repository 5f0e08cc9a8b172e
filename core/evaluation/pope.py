"""POPE (Li et al., 2023): yes-or-no questions about whether an object is in an image."""

from collections.abc import Sequence
from dataclasses import replace

from PIL.Image import Image

from core import check_image
from core.batch.checks import image_job
from core.batch.jobs import successes
from core.dentist import calibration, existence, kinds, mentions
from core.dentist import witness as witnesses
from core.dentist.calibration import LabelledQuestion
from core.dentist.check import settled
from core.dentist.kinds.option import ChosenOption
from core.dentist.kinds.thing import Thing
from core.dentist.kinds.yes_or_no import YesOrNo
from core.dentist.sub_questions import SubQuestion
from core.dentist.witness import BLANK, YES_OR_NO, Witness
from core.english.answers import yes_or_no
from core.english.reader import read
from core.errors import ModelError
from core.evaluation.datasets import DESCRIBE, Dataset, images_of, overview, question_of
from core.intervals import ACCURACY, PRECISION, RECALL, Counts, changes, compare, confusion, estimate, f1, share
from core.media.image import read_image
from core.models import registry
from core.models.adapters import DETECTOR, MODEL, VQA
from core.models.roles import Reply
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import Calibration, ImageRecord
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
SCORING = (
    "A reply that is neither yes nor no is wrong here. POPE's own scorer takes any reply for yes unless its first "
    'sentence has "No", "no" or "not"; its figures are given too.'
)

Answers = dict[str, bool | None]
"""By method: yes, no, or neither."""


class PopeRecord(ImageRecord):
    """A treatment, with the right answer and those of simpler methods."""

    truth: bool
    baselines: Answers


def evaluate(data: Dataset, settings: ImageSettings, repeats: int = 0) -> Figures:
    """With `repeats`, that many sampled answers are also treated, for the appendix's two baselines."""
    fitted = calibration.calibration_for(settings.model, settings.calibration)

    def work(row: Row) -> PopeRecord:
        image = data.image(row)
        question = question_of(row)
        truth = _label(row)
        record = check_image(image, question, "", settings)
        baselines = _without_loop(settings.model, read_image(image), question, fitted)
        if repeats:
            sampled = [check_image(image, question, "", replace(settings, seed=seed)) for seed in range(repeats)]
            baselines |= _repeated(sampled)
        return PopeRecord(**record, truth=truth, baselines=baselines)

    rows = data.rows(*REQUIRED)
    done = successes(image_job(work, COLUMNS, settings, image=data.image, repeats=repeats).run(rows, data.out))
    return overview(rows, done) | _figures(done)


def calibrate(data: Dataset, settings: ImageSettings) -> Calibration:
    """Fit the model's calibration, and each other witness's weight beside it, to rows that `_labelled` can read."""
    settings = settled(settings)
    rows = data.rows("image", "text|question|true", "label|answer|false")
    labelled = {row.number: _labelled(row) for row in rows}
    calibration.require_both([is_yes for questions in labelled.values() for _, is_yes in questions])
    detector = registry.get(DETECTOR, settings.detector) if settings.detector else None
    vqa = registry.get(VQA, settings.vqa) if settings.vqa else None

    def work(row: Row) -> dict[str, list[LabelledQuestion]]:
        model = registry.get(MODEL, settings.model)
        witness = Witness(model, read_image(data.image(row)), detector=detector, vqa=vqa)
        return {"questions": [_put(witness, asked, is_yes) for asked, is_yes in labelled[row.number]]}

    done = successes(image_job(work, (*COLUMNS, "true", "false"), settings, image=data.image).run(rows, None))
    return calibration.fit(
        settings.model, settings.vqa, settings.detector, [one for row in done for one in row["questions"]]
    )


def _labelled(row: Row) -> list[tuple[SubQuestion, bool]]:
    """The sub-questions whose answers a row settles, each with whether that is yes.

    The row is a yes-or-no question with its label, a true caption with a false twin, or an audited answer.
    """
    if row.get("true"):
        true, false = _claims(DESCRIBE, row.text("true")), _claims(DESCRIBE, row.text("false"))
        changed = [asked for asked in false if asked.key not in {one.key for one in true}]
        things = [asked for asked in changed if isinstance(asked, Thing)]
        # A wrong object makes its clause wrong too. Otherwise the fault is known only if one question has it.
        wrong = changed if len(things) == 1 or len(changed) == 1 else []
        return [(asked, (asked in true) == asked.claims_yes) for asked in (*true, *wrong)]
    if "hallucinated" not in row.cells:
        question = question_of(row)
        return [(YesOrNo(question, existence.sought(question)), _label(row))]
    if not row.get("hallucinated"):
        return []
    claims = _claims(question_of(row), read(row.text("answer"), question_of(row)).text)
    if row.flag("hallucinated"):
        return [(asked, not asked.claims_yes) for asked in claims if len(claims) == 1]
    return [(asked, bool(asked.claims_yes)) for asked in claims]


def _claims(question: str, answer: str) -> list[SubQuestion]:
    found = kinds.find(mentions.read(question, answer, mentions.ObjectTagger(registry.encoder())))
    return [asked for asked in found if asked.closed_questions and not isinstance(asked, ChosenOption)]


def _put(witness: Witness, asked: SubQuestion, is_yes: bool) -> LabelledQuestion:
    on_image = witness.interview.weigh([asked.text])[0].logit
    if on_image is None:
        spec = witness.model.info["spec"]
        raise ModelError(f"{spec} gave no log-probabilities for yes and no, so there is nothing to fit.")
    name = asked.sought
    logits = witness.logits(asked.text, name)
    return LabelledQuestion(
        is_yes=is_yes,
        on_image=on_image,
        on_blank=witness.on_blank(asked.text) if isinstance(asked, YesOrNo) else None,
        by_detector=logits.get(witnesses.DETECTOR),
        by_vqa=logits.get(witnesses.VQA),
        is_about_object=bool(name),
    )


def as_pope_reads(reply: str) -> bool:
    first_sentence = reply.partition(".")[0]
    return {"No", "no", "not"}.isdisjoint(first_sentence.replace(",", "").split(" "))


def _figures(done: Sequence[PopeRecord]) -> dict[str, object]:
    images = images_of(done)

    def counted(said: Sequence[bool | None]) -> list[Counts]:
        return [confusion(answer, record["truth"]) for answer, record in zip(said, done, strict=True)]

    original = [_said(record, record["original"]) for record in done]
    final = [_said(record, record["final"]) for record in done]
    before = counted(original)
    after = counted(final)
    official_before = counted([as_pope_reads(record["original"]) for record in done])
    official_after = counted([as_pope_reads(record["final"]) for record in done])
    baselines = {}
    for name in done[0]["baselines"]:
        counts = counted([record["baselines"][name] for record in done])
        baselines[name] = {
            metric: estimate(METRICS[metric], counts, images) for metric in ("accuracy", "f1", "yes_rate")
        }
    return {
        **changes([bool(row["right"]) for row in before], [bool(row["right"]) for row in after]),
        "neither_yes_nor_no": {"original": original.count(None), "final": final.count(None)},
        "scoring": SCORING,
        "metrics": compare(METRICS, before, after, images),
        "by_popes_scorer": compare(METRICS, official_before, official_after, images),
        "baselines": baselines,
    }


def _said(record: ImageRecord, answer: str) -> bool | None:
    return yes_or_no(read(answer, record["question"]).text, record["question"])


def _label(row: Row) -> bool:
    return row.flag("label" if row.get("label") else "answer")


def _weighed(model: str, image: Image, question: str) -> Reply:
    return registry.get(MODEL, model).look(image).weigh([YES_OR_NO.format(question)])[0]


def _without_loop(model: str, image: Image, question: str, fitted: Calibration | None) -> Answers:
    """What the model says when told to answer yes or no, and what its calibration makes of that."""
    reply = _weighed(model, image, question)
    said = yes_or_no(reply.text)
    baselines = {"told_to_answer_yes_or_no": said}
    if fitted:
        on_blank = _weighed(model, BLANK, question).logit
        if reply.logit is not None and on_blank is not None:
            said = calibration.for_question(fitted, reply.logit, on_blank) >= 0
        baselines["calibrated_cut"] = said
    return baselines


def _repeated(sampled: Sequence[ImageRecord]) -> Answers:
    """Both take a response in which Dentist found no fault. If there is none, one gives up and the other corrects."""
    for record in sampled:
        if record["final"] == record["original"]:
            return dict.fromkeys(("direct_rejection", "repeated_correction"), _said(record, record["original"]))
    return {"direct_rejection": None, "repeated_correction": _said(sampled[0], sampled[0]["final"])}
