"""What this machine can run, which files it has, and whether the models work."""

import os
import platform
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any

import httpx
from huggingface_hub import get_hf_file_metadata, hf_hub_url

from core import __version__
from core.cli.options import value_of
from core.cli.terminal import Output, summary_lines
from core.errors import InputError, ModelError, gist
from core.evaluation import trials
from core.models import connection, defaults, machine
from core.models.adapters import DESCRIBER, ENCODER, JUDGE, LISTENERS, MODEL, REVIEWER
from core.models.clap import missing_package
from core.models.device import device, dtype, gpu_gb
from core.models.downloads import HubFile, cause_of
from core.models.inventory import OWN_FILES, files_of, is_cached
from core.models.specs import Server, has_weights, server_for
from core.models.yamnet import YAMNET
from core.options import ImageSettings, SoundSettings, options_of
from core.records import Figures, summary

TIMEOUT_SECONDS = 5
DOWNLOAD_ERRORS = (OSError, httpx.HTTPError)  # huggingface-hub 1 raises the second
OTHER_MODELS = (*LISTENERS, *OWN_FILES, defaults.SMALL_CHAT, defaults.LARGE_VISION, defaults.LARGE_CHAT)


def report(arguments: Namespace) -> Output:
    named = _named(arguments)
    if arguments.verify:
        return _verified(named or trials.default_models())
    if arguments.fetch:
        return _fetched([*(named or trials.default_models()), *((ENCODER, spec) for spec in defaults.ALWAYS_NEEDED)])
    if named:
        raise InputError("A model is named for `doctor --verify` to run, or for `--fetch` to download. Add one.")
    usual = trials.default_models()
    listed = dict.fromkeys([*(spec for _, spec in usual), *defaults.ALWAYS_NEEDED, *OTHER_MODELS])
    specs = [spec for spec in listed if has_weights(spec) and spec != defaults.QUICK]
    with ThreadPoolExecutor(len(specs)) as pool:
        models = dict(zip(specs, pool.map(_state, specs), strict=True))
    figures = summary(
        **_machine(),
        defaults={
            "describer": defaults.describer(),
            "listeners": list(defaults.LISTENERS),
            **{role.name: spec for role, spec in usual if role.name not in ("describer", "listener")},
        },
        **_endpoints(),
        models=models,
        yamnet_file=_yamnet_advice(),
    )
    return Output(figures, _lines(figures, models))


def _lines(figures: Figures, models: dict[str, dict[str, Any]]) -> Iterator[str]:
    """Yield the summary, and then each model's files, which are too many for the cells of a table."""
    states = {spec: {"state": model["state"]} for spec, model in models.items()}
    yield from summary_lines({**figures, "models": states})
    yield "\nThe files of each model. `doctor --fetch` downloads those of the defaults, or of the models that you name."
    for spec, model in models.items():
        if "files" in model:
            yield f"\n{spec}"
            yield from (f"  {'missing' if file in model['missing'] else 'here':<8} {file}" for file in model["files"])


def _named(arguments: Namespace) -> list[trials.RoleAndSpec]:
    models = []
    for name, option in (options_of(SoundSettings) | options_of(ImageSettings)).items():
        if option.role and (given := value_of(name, arguments)):
            models += [(option.role, spec) for spec in ([given] if isinstance(given, str) else given)]
    for role, spec in models:
        if spec not in role.keywords:
            role.parse(spec)  # a misspelt name is bad input, and is refused before anything loads
    return models


def _verified(models: list[trials.RoleAndSpec]) -> Output:
    """Run the models' trials. The output holds no key and no address, so that it can be pasted into a bug report."""
    figures = summary(**_machine(), verified=(results := trials.verify(models)))
    return _failing(figures, [name for name, result in results.items() if result["result"] == "fail"])


def _fetched(models: list[trials.RoleAndSpec]) -> Output:
    """Download all that the models need to run and to be verified. One that fails does not stop the rest."""
    states = {}
    for role, spec in models:
        try:
            own = [] if spec in role.keywords else files_of(spec)
            for file in [*own, *trials.files_for(role, spec)]:
                if not file.cached():
                    file.fetch()
            states[spec] = {"state": "cached"}
        except (*DOWNLOAD_ERRORS, ValueError, ModelError) as error:
            states[spec] = {"state": cause_of(error) or gist(error)}
    return _failing(summary(models=states), [spec for spec in states if states[spec]["state"] != "cached"])


def _failing(figures: Figures, failed: list[str]) -> Output:
    return Output(figures, summary_lines(figures), f"These failed: {', '.join(failed)}." if failed else "")


def _machine() -> Figures:
    libraries = {name: metadata.version(name) for name in ("torch", "transformers")}
    chosen = {"type": device().type, "precision": str(dtype()), "gpu_memory_gb": round(gpu_gb())}
    return {
        "versions": {"second-opinion": __version__, "python": platform.python_version(), **libraries},
        "system": platform.platform(),
        "hardware": {"cores": os.cpu_count(), "memory_gb": round(machine.memory_gb())},
        "device": chosen | ({"note": machine.gpu_fault()} if machine.gpu_fault() else {}),
    }


def _state(spec: str) -> dict[str, Any]:
    """Return whether a model is here or can be downloaded, with the files that it needs and those that it lacks."""
    state: dict[str, Any] = {"state": "cached" if is_cached(spec) else "not cached"}
    try:
        files = files_of(spec)
        missing = [file for file in files if not file.cached()]
        state |= {"files": list(map(str, files)), "missing": list(map(str, missing))}
        if not is_cached(spec) and isinstance(first := missing[0], HubFile):
            get_hf_file_metadata(hf_hub_url(first.repository, first.name), timeout=TIMEOUT_SECONDS)
            state["state"] = "reachable"
    except DOWNLOAD_ERRORS as error:
        if not is_cached(spec):
            state["state"] = cause_of(error) or gist(error)
    return state | {"state": missing_package(spec) or state["state"]}


def _yamnet_advice() -> str:
    if YAMNET.cached():
        return str(YAMNET.place)
    return f"It is downloaded on first use. If that fails, save {YAMNET.address} as {YAMNET.place}"


def _endpoints() -> Figures:
    """Return the state of the endpoint that all roles share, and of any role's own."""
    shared = server_for()
    own = {role.name: server_for(role.name) for role in (DESCRIBER, MODEL, REVIEWER, JUDGE)}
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
