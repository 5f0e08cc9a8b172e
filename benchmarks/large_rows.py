"""Measure how large files of rows are read: the memory for images inside a tsv, and the time to refuse many rows.

    python -m benchmarks.large_rows

No model runs. The memory is the peak of a process that reads the tsv and runs its rows through the batch's job.
"""

import base64
import csv
import json
import subprocess
import sys
import time
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from openpyxl import Workbook
from PIL import Image

from core import ImageSettings, InputError
from core.batch.checks import Batch

TSV_MB = 300
MANY_ROWS = 100_000
PAGE_LIMIT = 500
HEADER = ("index", "image", "question", "prediction")
READ_AND_RUN = """
import resource, sys
from pathlib import Path
from core import ImageSettings
from core.batch.checks import Batch, job_for
from core.batch.jobs import successes
from core.media.image import read_image

file = Path(sys.argv[1])
batch = Batch.read(file, ImageSettings())
job = job_for(lambda row: {"size": read_image(row.path("image")).size}, ["image"], batch.settings)
done = successes(job.run(batch.rows, file.with_suffix(".jsonl")))
print(f"{len(done):,} images, at a peak of {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
"""


def write_tsv(file: Path) -> None:
    random = np.random.default_rng(0)
    with file.open("w", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t")
        writer.writerow(HEADER)
        while stream.tell() < TSV_MB * 2**20:
            picture = BytesIO()
            Image.fromarray(random.integers(0, 256, (400, 400, 3), np.uint8)).save(picture, "JPEG")
            writer.writerow((stream.tell(), base64.b64encode(picture.getvalue()).decode(), "Is there a dog?", "Yes."))


def write_many_rows(folder: Path) -> list[Path]:
    """Write the same rows in each format. Every text differs, which is the slowest case for a workbook."""
    rows = [(row, f"{row}.jpg", f"Is there a dog {row}?", f"Yes, dog {row}.") for row in range(MANY_ROWS)]
    with (folder / "rows.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([HEADER, *rows])
    (folder / "rows.json").write_text(json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows]))
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (HEADER, *rows):
        sheet.append(row)
    book.save(folder / "rows.xlsx")
    return sorted(folder.glob("rows.*"))


def time_refusal(file: Path) -> str:
    start = time.process_time()
    try:
        Batch.read(file, ImageSettings(), most_rows=PAGE_LIMIT)
    except InputError as error:
        return f"{time.process_time() - start:.2f} s of processor time: {error}"
    raise AssertionError(f"{file.name} was not refused")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        for rows in write_many_rows(Path(name)):
            print(time_refusal(rows), flush=True)
        write_tsv(Path(name) / "inline.tsv")
        subprocess.run([sys.executable, "-c", READ_AND_RUN, Path(name) / "inline.tsv"], check=True)
