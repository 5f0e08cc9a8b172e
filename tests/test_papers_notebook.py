"""The notebook of the papers' own set-ups, with small models in the place of its parameters."""

import json

import pytest

from core.models import defaults
from tests.support.needs import ROOT
from tests.support.scripted import Chat


@pytest.mark.slow
def test_its_cells_run(shared, models, listener, capsys):
    models["hf:chat"] = Chat("perception", "Is there a laptop in the image?", "A cup.", "no", "None")
    names = {
        "DESCRIBER": f"video-llama:{shared / 'video-llama-fixture'}",
        "CLAP": "ms-clap",
        "MODEL": defaults.SMALL_VISION,
        "REVIEWER": "hf:chat",
        "MAX_NEW_TOKENS": 8,
    }
    for cell in json.loads((ROOT / "notebooks" / "papers_on_a_free_gpu.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code" and not cell["metadata"].get("tags"):
            exec("".join(cell["source"]), names)
    assert capsys.readouterr().out.startswith("video-llama:")
    assert names["treated"]["rounds"][0]["checks"][0]["answer"].startswith("No")
    assert "laptop" in names["treated"]._repr_html_()
