"""These commands write a report, and draw the sample that corrects it."""

from argparse import Namespace
from collections import Counter

from core import records
from core.cli.terminal import Output
from core.report import EMBED_MB, read_answers, write_report
from core.report.audit import write_sheet
from core.report.templating import render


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
    answers = read_answers(arguments.saved)
    drawn = write_sheet(answers, arguments.out, arguments.size, arguments.seed)
    sizes = Counter(answer.author for answer in drawn.sample(answers))
    text = render(
        "audit.txt", sheet=arguments.out, sizes=sizes, kept=len(drawn.labels), unlabelled=drawn.unlabelled(answers)
    )
    return Output(records.summary(sample=str(arguments.out), seed=drawn.seed, drawn=sizes), text.splitlines())
