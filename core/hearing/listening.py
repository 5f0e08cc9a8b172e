"""Have each listener measure its evidence, and choose who decides."""

from collections.abc import Generator, Iterator, Sequence
from time import perf_counter

from core.errors import ModelError
from core.hearing import events, evidence
from core.hearing.calibration import panel_for
from core.hearing.evidence import Reading
from core.hearing.judge import result_of
from core.hearing.profiles import hears_every_moment
from core.hearing.quotations import transcribed
from core.hearing.record import Judged, ListenerFailed, Step, Weighed
from core.hearing.settings import Plan
from core.hearing.windows import audible_windows, likeliest
from core.media.sound import Sound
from core.models import registry
from core.models.adapters import LISTENER
from core.models.roles import EventListener, Listener, Transcriber
from core.records.hear import Evidence, Peak
from core.steps import Noted


def listen(sound: Sound | None, reading: Reading, plan: Plan) -> Iterator[Step]:
    """The cheap listener goes first, to tell the others where to listen. One that fails leaves the rest to answer."""
    listeners = plan.settings.listeners
    peaks: dict[str, Peak] | None = None
    errors = {}
    for spec in sorted(listeners, key=hears_every_moment, reverse=True):
        try:
            listener = yield from registry.fetch(LISTENER, spec, beside=listeners)
            start = perf_counter()
            found = yield from _measure(listener, sound, reading, peaks, plan)
        except ModelError as error:
            errors[spec] = error
            yield ListenerFailed(spec, str(error))
            continue
        peaks = found.get("peaks", peaks)
        yield Judged(listener.info, result_of(reading, spec, found, plan.thresholds.get(spec)), perf_counter() - start)
    ran = [spec for spec in listeners if spec not in errors]
    if not ran:
        raise errors[listeners[0]]
    yield from _weigh(ran, plan)


def _measure(
    listener: Listener, sound: Sound | None, reading: Reading, peaks: dict[str, Peak] | None, plan: Plan
) -> Generator[Step, None, Evidence]:
    spec = listener.info["spec"]
    if isinstance(listener, EventListener):
        yield evidence.Listening(spec, 0, 1)
        return events.measure(listener, sound, reading)
    windows = audible_windows(sound, listener.rate, listener.window_seconds)
    if sound and peaks is not None:
        windows = likeliest(windows, peaks, sound.seconds)
    head = plan.head if plan.head and plan.head.listener == spec else None
    found = yield from evidence.measure(listener, windows, reading, head)
    if reading.has_quotes and isinstance(listener, Transcriber):
        return (yield from transcribed(found, listener, spec, sound))
    return found


def _weigh(ran: Sequence[str], plan: Plan) -> Iterator[Step]:
    if deciders := [listener for listener in plan.deciders if listener in ran]:
        yield Weighed(deciders[0], None)
        return
    if plan.deciders:
        yield Noted(f"{plan.deciders[0]} did not run, so its head or threshold was not used.")
    panel = panel_for(ran, plan.calibration)
    if plan.calibration and not plan.deciders and panel["fit"] != plan.calibration["fit"]:
        yield Noted("The calibration was not fitted for the listeners that ran, so the shipped one was used.")
    if plan.settings.cuts:
        panel["fit"] = {**panel["fit"], "cuts": list(plan.settings.cuts)}
    yield Weighed(ran[0], panel)
