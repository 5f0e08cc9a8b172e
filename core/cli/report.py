"""The commands that write a report, and draw the sample that corrects it."""

from argparse import Namespace
from collections import Counter

from core import records
from core.cli.terminal import Output
from core.render.wording import counted
from core.report import EMBED_MB, read_answers, write_report
from core.report.audit import write_sample


def write(arguments: Namespace) -> Output:
    report = write_report(
        arguments.saved,
        arguments.out,
        arguments.by,
        getattr(arguments, "embed_mb", EMBED_MB),
        audit=arguments.audit,
        cuts=arguments.cuts,
        paper_dir=arguments.paper_dir,
        figure=arguments.figure,
    )
    return Output(report.figures, [report.text])


def audit(arguments: Namespace) -> Output:
    drawn = write_sample(read_answers(arguments.saved), arguments.out, arguments.size, arguments.seed)
    sizes = Counter(answer.author for answer in drawn)
    shares = ", ".join(f"{counted(size, 'answer')} of {name}" for name, size in sizes.items())
    lines = [
        f"Wrote {arguments.out}, with {shares}.",
        "Under `hallucinated`, put yes if any claim of the answer is false, and otherwise no. Work from the top down.",
        f"Then run `report` on the same results with --audit {arguments.out}.",
    ]
    return Output(records.summary(sample=str(arguments.out), seed=arguments.seed, drawn=sizes), lines)
