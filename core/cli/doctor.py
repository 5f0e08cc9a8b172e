"""What this machine can run, which files it has, and whether the models work."""

import os
import platform
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_url

from core import __version__, records
from core.cli import terminal
from core.cli.options import value_of
from core.cli.terminal import Output
from core.errors import InputError, ModelError, gist
from core.evaluation import trials
from core.evaluation.trials import Part
from core.models import connection, defaults, machine
from core.models.adapters import DESCRIBER, LISTENERS, MODEL, REVIEWER
from core.models.device import device, dtype
from core.models.downloads import File, HubFile, cause_of
from core.models.inventory import OWN_FILES, files_of, is_cached
from core.models.specs import Server, has_weights, server_for
from core.models.yamnet import YAMNET
from core.options import ImageSettings, SoundSettings, options_of
from core.records import Figures

TIMEOUT_SECONDS = 5
OTHER_MODELS = (*LISTENERS, *OWN_FILES, defaults.SMALL_CHAT, defaults.LARGE_VISION, defaults.LARGE_CHAT)


def report(arguments: Namespace) -> Output:
    named = _named(arguments)
    if arguments.verify:
        return _verified(named or trials.default_parts())
    if arguments.fetch:
        return _fetched([*(spec for _, spec in named or trials.default_parts()), *defaults.ALWAYS_NEEDED])
    if named:
        raise InputError("A model is named for `doctor --verify` to run, or for `--fetch` to download. Add one.")
    usual = trials.default_parts()
    specs = list(dict.fromkeys([*(spec for _, spec in usual), *defaults.ALWAYS_NEEDED, *OTHER_MODELS]))
    with ThreadPoolExecutor(len(specs)) as pool:
        models = dict(zip(specs, pool.map(_state, specs), strict=True))
    figures = records.summary(
        **_machine(),
        defaults={
            "describer": defaults.describer(),
            "listeners": list(defaults.LISTENERS),
            **{role.name: spec for role, spec in usual if role.name not in ("describer", "listener")},
        },
        **_endpoints(),
        models={spec: state for spec, state in models.items() if state},
        yamnet_file=_yamnet_advice(),
    )
    return Output(figures, _lines(figures, models))


def _lines(figures: Figures, models: dict[str, dict[str, Any]]) -> Iterator[str]:
    """The files are too many for the cells of a table."""
    states = {spec: {"state": model["state"]} for spec, model in models.items() if model}
    yield from terminal.summary_lines({**figures, "models": states})
    yield "\nThe files of each model. `doctor --fetch` downloads those of the defaults, or of the models that you name."
    for spec, model in models.items():
        if "files" in model:
            yield f"\n{spec}"
            yield from (f"  {'missing' if file in model['missing'] else 'here':<8} {file}" for file in model["files"])


def _named(arguments: Namespace) -> list[Part]:
    parts = []
    for name, option in (options_of(SoundSettings) | options_of(ImageSettings)).items():
        if option.role and (given := value_of(name, arguments)):
            parts += [(option.role, spec) for spec in ([given] if isinstance(given, str) else given)]
    for role, spec in parts:
        if spec not in role.keywords:
            role.parse(spec)  # a misspelt name is bad input, and is refused before anything loads
    return parts


def _verified(parts: list[Part]) -> Output:
    """It holds no key and no address, so that it can be pasted into a bug report."""
    figures = records.summary(**_machine(), verified=(results := trials.verify(parts)))
    return _failing(figures, [name for name, result in results.items() if result["result"] == "fail"])


def _fetched(specs: list[str]) -> Output:
    """A model that fails does not stop the rest."""
    states = {}
    for spec in dict.fromkeys(filter(_has_files, specs)):
        try:
            for file in files_of(spec):
                if not file.cached():
                    file.fetch()
            states[spec] = {"state": "cached"}
        except (OSError, ValueError, ModelError) as error:
            states[spec] = {"state": cause_of(error) or gist(error)}
    return _failing(records.summary(models=states), [spec for spec in states if states[spec]["state"] != "cached"])


def _failing(figures: Figures, failed: list[str]) -> Output:
    return Output(figures, terminal.summary_lines(figures), f"These failed: {', '.join(failed)}." if failed else "")


def _machine() -> Figures:
    libraries = {name: metadata.version(name) for name in ("torch", "transformers")}
    chosen = {"type": device().type, "precision": str(dtype()), "gpu_memory_gb": round(machine.gpu_gb())}
    return {
        "versions": {"second-opinion": __version__, "python": platform.python_version(), **libraries},
        "system": platform.platform(),
        "hardware": {"cores": os.cpu_count(), "memory_gb": round(machine.memory_gb())},
        "device": chosen | ({"note": machine.gpu_fault()} if machine.gpu_fault() else {}),
    }


def _has_files(spec: str) -> bool:
    return has_weights(spec) and spec not in (defaults.QUICK, defaults.NONE)


def _state(spec: str) -> dict[str, Any]:
    """Every file that the model needs, and those that are not here."""
    if not _has_files(spec):
        return {}
    try:
        files = files_of(spec)
    except OSError as error:
        return {"state": "cached" if is_cached(spec) else cause_of(error) or gist(error)}
    missing = [file for file in files if not file.cached()]
    state = "cached" if is_cached(spec) else _reach(missing[0])
    return {"state": state, "files": list(map(str, files)), "missing": list(map(str, missing))}


def _reach(file: File) -> str:
    if not isinstance(file, HubFile):
        return "not cached"
    try:
        get_hf_file_metadata(hf_hub_url(file.repository, file.name), timeout=TIMEOUT_SECONDS)
    except OSError as error:
        return cause_of(error) or gist(error)
    return "reachable"


def _yamnet_advice() -> str:
    if YAMNET.cached():
        return str(YAMNET.place)
    return f"It is downloaded on first use. If that fails, save {YAMNET.address} as {YAMNET.place}"


def _endpoints() -> Figures:
    """The one that all roles share, and any role's own."""
    shared = server_for()
    own = {role.name: server_for(role.name) for role in (DESCRIBER, MODEL, REVIEWER)}
    others = {f"{name}_endpoint": _answer(server) for name, server in own.items() if server.url_name != shared.url_name}
    return {"endpoint": _answer(shared), **others}


def _answer(server: Server) -> str:
    try:
        served = connection.served_models(server, TIMEOUT_SECONDS)
    except ModelError as error:
        return str(error)
    name = os.environ.get("OPENAI_MODEL")
    if not name:
        return "It answers. Set OPENAI_MODEL to offer one of its models."
    return f"It answers, and {'lists' if name in served else 'does not list'} {name}."
