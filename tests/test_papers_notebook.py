"""The notebook of the papers' own set-ups, with small models in the place of its parameters."""

import json
import os
import shlex

import pytest

from core.models import defaults
from tests.support.needs import EXAMPLES, ROOT
from tests.support.scripted import Chat


def cells():
    """Each cell that runs a command, as its Python and then the command's words."""
    for cell in json.loads((ROOT / "notebooks" / "papers_on_a_free_gpu.ipynb").read_bytes())["cells"]:
        python, found, command = "".join(cell["source"]).replace("\\\n", "").partition("!second-opinion")
        if found:
            yield python, shlex.split(command)


@pytest.mark.slow
def test_its_checks_run(shared, models, listener, cli):
    models["hf:chat"] = Chat("perception", "Is there a laptop in the image?", "A cup.", "no", "None")
    names = {
        "EXAMPLES": EXAMPLES,
        "DESCRIBER": f"video-llama:{shared / 'video-llama-fixture'}",
        "MODEL": defaults.SMALL_VISION,
        "REVIEWER": "hf:chat",
        "TOKENS": 8,
    }
    checks = [[word.format(**names) for word in words] for _, words in cells() if words]
    heard, treated = (cli(*words, "--json").record for words in checks)
    assert heard["answered_by"].startswith("video-llama:")
    assert "paper_rule" in heard["listeners"]["ms-clap"]
    assert treated["rounds"][0]["checks"][0]["answer"].startswith("No")


def test_it_shares_the_page_only_behind_a_login_that_it_prints(monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", {})
    (serving,) = (python for python, words in cells() if not words)
    exec(serving, {})
    password = os.environ["SECOND_OPINION_LOGIN"].removeprefix("me:")
    assert os.environ["GRADIO_SHARE"] == "true"
    assert len(password) >= 16
    assert password in capsys.readouterr().out
