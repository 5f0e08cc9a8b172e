"""From the evidence on a claim to its check.

There are three levels. A claim is refuted `strong`ly, and may be edited; or refuted, and only marked; or it stands.
The cuts were chosen so that few true objects fall under them: see docs/dentist-figures.md.
"""

from dataclasses import dataclass

from core.dentist import colours
from core.dentist.calibration import sigmoid
from core.dentist.sightings import Sighting
from core.dentist.sub_questions import SubQuestion
from core.english.answers import plain_words, yes_or_no
from core.records.dentist import Check, Verdict


@dataclass(frozen=True)
class Cuts:
    """Chances that a claim is true. Under `edit` it may be edited, and under `doubt` it is refuted."""

    edit: float
    doubt: float


BY_MODEL = Cuts(edit=0.1, doubt=0.4)  # alone, it denies many a true shirt and road
BY_BOTH = Cuts(edit=0.35, doubt=0.5)  # an object that the detector looked for too
SHORT_ANSWER = Cuts(edit=0.4, doubt=0.5)  # a yes or a no has no sentence around it for an edit to harm
OPTION = Cuts(edit=0.25, doubt=0.45)  # against the likeliest other option
SUPPORT = 0.55  # the chance from which a claim is supported
SURE = 0.75  # the chance, by the model alone, from which the detector can only get an object marked
CLEARLY_PREFERRED = 1.0  # log-odds by which the closed question must favour another colour or answer
PIXEL_RATIO = 2.0  # times as many pixels as the claimed colour has


@dataclass(frozen=True)
class Rival:
    """The model's reply to the open question, which may offer another value for the claim."""

    reply: str
    value: str = ""
    """The colour, number or short answer that it gives, if any."""
    log_odds: float | None = None
    """Of that value, when the closed question is put with it."""
    pixels: tuple[float, float] = (0.0, 0.0)
    """The shares of the object's pixels that have the claimed colour, and this one."""


@dataclass(frozen=True)
class Evidence:
    """All that the witnesses said on one sub-question."""

    reply: str
    log_odds: float | None = None
    """Of yes, from every witness; None if the reply was neither yes nor no."""
    is_measured: bool = False
    """Whether those come from scores, and not from the reply's words alone."""
    sighting: Sighting | None = None
    by_model: float | None = None
    """The model's own log-odds, where the detector's were joined to them."""
    rival: Rival | None = None


def stated(asked: SubQuestion, reply: str) -> Check:
    """A reply that is taken at face value."""
    if not reply:
        return _check(asked, reply, "unreadable", "The model's reply was empty.")
    return _check(asked, reply, "stated", "The model's reply is taken as it stands.")


def judged(asked: SubQuestion, evidence: Evidence) -> Check:
    """The check of a yes-or-no sub-question."""
    check = _by_chance(asked, evidence)
    if evidence.sighting:
        check["boxes"] = evidence.sighting.boxes
    rival = evidence.rival
    if rival is None:
        return check
    check["open_question"] = asked.open_question
    check["open_answer"] = rival.reply
    if asked.kind == "count":
        return _by_count(check, asked, rival, evidence.sighting)
    return _by_rival(check, asked, rival, evidence.log_odds) if rival.value else check


def is_same(asked: SubQuestion, value: str) -> bool:
    """Whether a value says what the claim says."""
    if asked.kind == "colour":
        return colours.overlap(asked.value, value)
    claimed = set(plain_words(asked.value))
    offered = set(plain_words(value))
    return claimed <= offered or offered <= claimed


def _by_chance(asked: SubQuestion, evidence: Evidence) -> Check:
    if not evidence.reply:
        return stated(asked, evidence.reply)
    if evidence.log_odds is None:
        return _check(asked, evidence.reply, "unsure", "The model said neither yes nor no.")
    of_yes = sigmoid(evidence.log_odds)
    chance = 1 - of_yes if asked.claims_yes is False else of_yes
    sighting = evidence.sighting if asked.kind in ("object", "answer") else None
    cuts = _cuts(asked, sighting)
    check = _check(asked, evidence.reply, _verdict(asked, chance, cuts), f'The model answered "{evidence.reply}"')
    if check["verdict"] == "refuted" and not asked.open_question:
        check["strong"] = chance < cuts.edit and not _is_contested(asked, evidence)
    if evidence.is_measured:
        check["answer"] = "Yes." if of_yes >= 0.5 else "No."
        check["confidence"] = round(max(of_yes, 1 - of_yes), 3)
        check["chance"] = None if asked.claims_yes is None else round(chance, 3)
        check["reason"] = _reason(asked, evidence.reply, of_yes, sighting)
    if sighting:
        check["witness"] = "detector"
    return check


def _cuts(asked: SubQuestion, sighting: Sighting | None) -> Cuts:
    if asked.kind == "answer":
        return SHORT_ANSWER
    if asked.kind == "option":
        return OPTION
    return BY_BOTH if sighting else BY_MODEL


def _is_contested(asked: SubQuestion, evidence: Evidence) -> bool:
    """Whether the model is sure of an object that the detector missed, as it does a teddy that is called a bear."""
    return asked.kind == "object" and evidence.by_model is not None and sigmoid(evidence.by_model) >= SURE


def _verdict(asked: SubQuestion, chance: float, cuts: Cuts) -> Verdict:
    if chance >= SUPPORT:
        return "stated" if asked.claims_yes is None else "supported"
    if asked.claims_yes is None:
        return "stated" if chance < cuts.edit else "unsure"
    return "refuted" if chance < cuts.doubt else "unsure"


def _reason(asked: SubQuestion, reply: str, of_yes: float, sighting: Sighting | None) -> str:
    if asked.kind == "option":
        return f"Against the likeliest other option, the model's replies give this one a chance of {of_yes:.0%}."
    if sighting is None:
        return f"The model's reply puts the chance of yes at {of_yes:.0%}."
    said = "yes" if yes_or_no(reply) else "no"
    found = len(sighting.boxes) or "none"
    return (
        f'The model says {said}, and the detector, looking for "{sighting.label}", finds {found}, '
        f"which puts the chance of yes at {of_yes:.0%}."
    )


def _by_rival(check: Check, asked: SubQuestion, rival: Rival, log_odds: float | None) -> Check:
    """A colour or short answer is replaced if the open question gives another, and a second source agrees."""
    if is_same(asked, rival.value):
        return _settled(check, "supported", "Asked openly, the model says the same.")
    says = f'Asked openly, the model says "{rival.value}"'
    preference = 0.0
    if rival.log_odds is not None and log_odds is not None:
        preference = rival.log_odds - log_odds
    if preference >= CLEARLY_PREFERRED:
        claimed_pixels, rival_pixels = rival.pixels
        # Both colours may be right: of two cars, or of a bike and its handles. Only the pixels can rule one out.
        may_be_both = asked.kind == "colour" and check["verdict"] == "supported"
        if not may_be_both:
            return _settled(check, "refuted", f"{says}, and prefers that when asked yes or no.", rival.value)
        if rival_pixels > PIXEL_RATIO * claimed_pixels:
            return _settled(check, "refuted", f"{says}, and the pixels agree.", rival.value)
    if preference > 0 or check["verdict"] != "supported":
        return _settled(check, "refuted", f"{says}, but no second source is sure of that.")
    return _settled(check, "unsure", f"{says}, but it also affirms the claim.")


def _by_count(check: Check, asked: SubQuestion, rival: Rival, sighting: Sighting | None) -> Check:
    """A number is replaced only if the model and the detector count the same."""
    counts = {}
    if rival.value:
        counts["the model"] = int(rival.value)
    if sighting and sighting.boxes:
        counts["the detector"] = len(sighting.boxes)
        check["witness"] = "detector"
    if not counts:
        return check
    reason = " and ".join(f"{witness} counts {count}" for witness, count in counts.items()).capitalize() + "."
    claimed = int(asked.value)
    found = list(counts.values())
    if claimed in found:
        return _settled(check, "supported", reason)
    if min(found) > claimed and not asked.is_total:
        return _settled(check, "unsure", reason)
    is_agreed = len(found) == 2 and found[0] == found[1]
    return _settled(check, "refuted", reason, rival.value if is_agreed else "")


def _settled(check: Check, verdict: Verdict, reason: str, correction: str = "") -> Check:
    """The check, with the verdict of its open question."""
    settled = check.copy()
    settled.update({"verdict": verdict, "chance": None, "strong": bool(correction), "reason": reason})
    if correction:
        settled["correction"] = correction
    return settled


def _check(asked: SubQuestion, reply: str, verdict: Verdict, reason: str) -> Check:
    return Check(
        question=asked.text,
        answer=reply,
        confidence=None,
        verdict=verdict,
        kind=asked.kind,
        about=asked.about,
        witness="model",
        boxes=[],
        spans=[list(span) for span in asked.spans],
        chance=None,
        strong=False,
        reason=reason,
    )
