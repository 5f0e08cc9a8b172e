"""Rows of results with chosen verdicts, made without a model, and their report."""

import base64
import csv
import hashlib
import html
import io
import json
import re
from xml.etree import ElementTree

from core.records.saved import iter_saved
from core.report import write_report
from tests.support.needs import RELEASED

BEST_LAST = ("hallucinated", "cannot_tell", "supported", "no_claim")


class Written:
    """The report of some rows, with all that it wrote."""

    def __init__(self, folder, rows, **options):
        self.source = results_file(folder / "results.jsonl", rows)
        summary = write_report([self.source], folder / "out" / "report.html", **options)
        self.text = summary.text
        self.figures = summary.figures
        self.cautions = summary.figures["cautions"]
        self.groups = {group["name"]: group for group in summary.figures["groups"]}
        self.page = (folder / "out" / "report.html").read_text("utf-8")
        self.sheet = (folder / "out" / "report-claims.csv").read_bytes()
        self.claims = list(csv.DictReader(io.StringIO(self.sheet.decode("utf-8-sig"), newline="")))
        self.answers = rows_in(folder / "out" / "report-answers.csv")
        self.previews = json.loads(re.search(r'id="previews".*?>(.*?)</script>', self.page)[1])

    def download(self, name):
        return decoded(html.unescape(re.search(f'download="{name}" href="(.*?)"', self.page)[1]))

    @property
    def chart(self):
        return ElementTree.fromstring(self.download("report-chart.svg"))


def rows_in(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def decoded(address):
    return base64.b64decode(address.partition(",")[2])


def sound_row(model, sounds, media="clip.wav", **fields):
    """An answer with one sentence for each of `sounds`, which maps a phrase to its verdict."""
    record = json.loads((RELEASED / "hear.json").read_text())
    sentences = [_sentence(phrase, verdict) for phrase, verdict in sounds.items()]
    answer = " ".join(sentence["text"] for sentence in sentences) or "The sky is blue."
    record["input"] |= _fingerprint(media)
    record |= {"answer": answer, "corrected": answer, "sentences": sentences, "listeners": {}}
    record["verdict"] = min(sounds.values(), key=BEST_LAST.index, default="no_claim")
    return record | {"row": 1, "answered_by": model, "files": {"media": str(media)}} | fields


def image_row(model, objects, image="photo.png", **fields):
    """An answer that names each of `objects`, which maps a name to its check's verdict, or to its check's fields."""
    record = json.loads((RELEASED / "dentist.json").read_text())
    answer = ""
    checks = []
    for name, found in objects.items():
        answer += f"There is a {name}. "
        span = [len(answer) - len(name) - 2, len(answer) - 2]
        check = {"question": f"Is there a {name}?", "answer": "No.", "confidence": None, "kind": "object"}
        check |= {"about": name, "witness": "model", "boxes": [], "spans": [span]}
        checks.append(check | ({"verdict": found} if isinstance(found, str) else found))
    is_clean = all(check["verdict"] == "supported" for check in checks)
    record["input"] = _fingerprint(image)
    record["rounds"] = [{"checks": checks, "reasoning": None, "revised": answer, "same": True}]
    record |= {"original": answer, "final": answer, "edits": []}
    record["outcome"] = "no_fault_found" if is_clean else "doubts_remain"
    return record | {"row": 1, "answered_by": model, "files": {"image": str(image)}} | fields


def flagged_rows(model, flags, first=0, **fields):
    """An answer for each of `flags`, about a clip of its own, which is numbered from `first`."""
    return [
        sound_row(model, {"dog barking": "hallucinated" if flag else "supported"}, f"{number}.wav", **fields)
        for number, flag in enumerate(flags, first)
    ]


def results_file(file, rows):
    lines = [json.dumps(row | {"row": number}) + "\n" for number, row in enumerate(rows, 1)]
    file.write_text("".join(lines))
    return file


def _fingerprint(file):
    """Of a path's bytes. A bare name stands for a file that is not at hand."""
    if isinstance(file, str):
        return {"name": file, "sha256": hashlib.sha256(file.encode()).hexdigest()}
    return {"name": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}


def _sentence(phrase, verdict):
    source, _, action = phrase.partition(" ")
    claim = {"kind": "sound", "wording": phrase, "object": source, "action": action}
    claim |= {"negated": False, "hedged": False, "alternative": False}
    is_heard = verdict == "supported"
    figures = {"verdict": verdict, "score": 1.0, "type": None}
    figures |= {"start": 1.0 if is_heard else None, "end": 2.0 if is_heard else None}
    finding = figures | {"claim": claim, "reason": f"The reason for {phrase}.", "rank": 1, "support": []}
    return figures | {"text": f"I hear {phrase}.", "threshold": 1.0, "claims": [finding]}


def read_saved(path):
    return list(iter_saved(path))
