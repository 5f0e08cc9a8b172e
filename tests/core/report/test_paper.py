"""The files for a paper, and the page of the docs that leads to them."""

import json
import re
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from core import InputError, __version__
from core.records import METHOD
from tests.support import files
from tests.support.needs import ROOT
from tests.support.saved import Written, flagged_rows, image_row, rows_in, sound_row
from tests.support.scripted_sound import ToneEvents, ToneListener


def test_the_tables_have_the_reports_figures_and_names_stay_text(tmp_path):
    name = r"[my]_model & 50% \input{x}"
    rows = flagged_rows(name, [1, 0, 0, 0] * 5) + flagged_rows("b", [0] * 20) + flagged_rows("few", [1, 0])
    report = Written(tmp_path, rows, paper_dir=tmp_path / "paper")
    rate = report.groups[name]["answers"]["hallucinated"]
    few, first, _ = rows_in(tmp_path / "paper" / "table.csv")
    assert (first["model"], first["answers"], float(first["answers_flagged_high"])) == (name, "20", rate["high"])
    assert (few["answers_flagged"], few["answers_flagged_high"]) == ("0.5", "")
    (gap,) = rows_in(tmp_path / "paper" / "differences.csv")
    assert (gap["second"], gap["shared_files"], gap["flagged"]) == ("b", "20", "0.25")

    latex = (tmp_path / "paper" / "table.tex").read_text()
    escaped = r"{[my]\_model \& 50\% {\textbackslash}input\{x\}}"
    values, intervals = latex.partition(escaped)[2].splitlines()[:2]
    assert (values.split(" & ")[2], intervals.split(" & ")[2]) == ("$25.0$", r"{\scriptsize $[11.2, 46.9]$}")
    assert "{few} & 2 & 1 of 2" in latex
    assert (tmp_path / "paper" / "chart.svg").read_bytes() == report.download("report-chart.svg")


def test_the_table_shows_what_a_model_gains_by_saying_less(tmp_path):
    rows = [sound_row("terse", {"dog barking": "cannot_tell"}, str(clip)) for clip in range(10)]
    rows += [sound_row("full", {"dog barking": "supported", "rain": "supported"}, str(clip)) for clip in range(10)]
    report = Written(tmp_path, rows, paper_dir=tmp_path)
    table = {row["model"]: row for row in rows_in(tmp_path / "table.csv")}
    assert [table["terse"][key] for key in ("answers_undecided", "mean_score", "mean_length")] == ["1.0", "0.5", "4.0"]
    assert "{terse} & 10 & $0.0$ & $100.0$ & $0.50$ & $4.0$" in (tmp_path / "table.tex").read_text()
    assert "{full} & 10 & $0.0$ & $0.0$ & $1.00$ & $7.0$" in (tmp_path / "table.tex").read_text()
    for name in ("table.csv", "table.tex"):
        assert report.download(f"report-{name}") == (tmp_path / name).read_bytes()


def test_a_negative_difference_is_a_number(tmp_path):
    Written(tmp_path, flagged_rows("a", [1, 0] * 5) + flagged_rows("b", [0, 1] * 5), paper_dir=tmp_path)
    assert float(rows_in(tmp_path / "differences.csv")[0]["flagged_low"]) < 0


def test_a_folder_keeps_nothing_of_an_earlier_report_and_all_of_the_users(tmp_path):
    paper = tmp_path / "paper"
    Written(tmp_path, flagged_rows("a", [1] * 10) + flagged_rows("b", [0] * 10), paper_dir=paper, figure=[1])
    assert len(list(paper.iterdir())) == 6
    Written(tmp_path, flagged_rows("c", [1]), paper_dir=paper)
    assert sorted(file.name for file in paper.iterdir()) == ["method.txt", "table.csv", "table.tex"]
    (paper / "figure.svg").write_text("<svg/>")
    Written(tmp_path, flagged_rows("c", [1]), paper_dir=paper)
    assert (paper / "figure.svg").read_text() == "<svg/>"


@pytest.mark.parametrize(("models", "differences"), [(14, 91), (32, 31)])
def test_every_model_is_in_every_file(tmp_path, models, differences):
    names = [f"m{number}x" for number in range(models)]
    Written(tmp_path, [row for name in names for row in flagged_rows(name, [1, 0] * 5)], paper_dir=tmp_path)
    for file in ("table.csv", "table.tex", "differences.csv", "chart.svg", "method.txt"):
        assert set(re.findall(r"m\d+x", (tmp_path / file).read_text("utf-8"))) == set(names)
    assert len(rows_in(tmp_path / "differences.csv")) == differences


def test_only_results_of_this_release_are_credited_to_it(tmp_path):
    def method(*versions):
        Written(tmp_path, [sound_row("a", {}, method=version) for version in versions], paper_dir=tmp_path)
        return (tmp_path / "method.txt").read_text()

    assert f"with Second Opinion {__version__}:" in method(METHOD)
    assert __version__ not in method(METHOD - 1)
    assert f"1 of them with release {__version__}" in method(METHOD, METHOD - 1)


@pytest.fixture
def foreign_table(tmp_path):
    names = ["通义千问", "Сбер-7Б", "modèle ą «β» 🦙"]
    Written(tmp_path, [row for name in names for row in flagged_rows(name, [1, 0] * 5)], paper_dir=tmp_path)
    return tmp_path / "table.tex"


def test_names_in_other_scripts_are_spelled_in_latin_letters_for_latex(foreign_table):
    text = foreign_table.read_text("utf-8")
    assert "% TongYiQianWen stands for 通义千问" in text
    assert "{Sber-7B} & 10" in text
    assert re.sub("^%.*", "", text, flags=re.MULTILINE).isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_table_compiles_with_only_booktabs(foreign_table):
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    foreign_table.with_name("paper.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    run = subprocess.run(command, cwd=foreign_table.parent, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout


def test_the_method_names_models_revisions_and_sample_sizes(tmp_path):
    models = {"model": {"spec": "hf:lab/seer", "revision": "a" * 40}, "detector": {"spec": "hf:lab/boxes"}}
    rows = [image_row("hf:lab/seer", {"cat": "supported"}, f"{n % 4}.png", models=models) for n in range(12)]
    Written(tmp_path, rows, paper_dir=tmp_path)
    method = (tmp_path / "method.txt").read_text()
    assert "seer (revision aaaaaaa), 12 answers about 4 files" in method
    assert "with lab/seer (revision aaaaaaa) and lab/boxes." in method
    assert "not corrected for its errors" in method


@pytest.mark.parametrize("row_of", [sound_row, image_row])
@pytest.mark.parametrize(
    ("author", "own_answer", "is_own"), [("a", False, False), ("a", True, True), ("GPT-x", False, True)]
)
def test_a_judge_is_named_with_its_prompt_and_its_own_answers_are_owned_up_to(
    tmp_path, row_of, author, own_answer, is_own
):
    judge = {"spec": "openai:gpt-x", "revision": "2026-01", "prompt_version": 3, "own_answer": own_answer}
    row = row_of(author, {"dog": "supported"}, models={"judge": judge, "detector": {"spec": "hf:lab/boxes"}})
    report = Written(tmp_path, [row], paper_dir=tmp_path, cuts=(0.1, 0.9))
    for text in (report.text, report.page, (tmp_path / "method.txt").read_text()):
        assert "the judge gpt-x (revision 2026-01), on version 3 of our prompt." in text
        assert ("The judge wrote 1 answer that it judged" in text) == is_own


def test_the_figure_has_each_chosen_answer_marked_with_its_boxes_or_timeline(tmp_path, photo):
    box = {"label": "<cup>", "score": 0.9, "edges": [0.25, 0, 0.75, 0.5]}
    seen = image_row("a", {"cup": {"verdict": "supported", "boxes": [box]}, "cat\x07": "refuted"}, photo)
    heard = sound_row("b", {f"dog {number}": "supported" for number in range(9)})
    heard["sentences"][0]["claims"][0]["timeline"] = [0, 1]
    Written(tmp_path, [heard, sound_row("c", {}), seen], paper_dir=tmp_path, figure=[3, 1])
    figure = ElementTree.parse(tmp_path / "figure.svg")
    lines = ["".join(line.itertext()) for line in figure.iterfind(".//{*}text[@class='answer']")]
    assert lines[0] == "There is a cup. There is a cat . "
    assert " ".join(lines[1:]).split() == heard["answer"].split()
    assert len(lines) > 2
    assert figure.find(".//{*}tspan[@class='hallucinated']").text == "cat "
    width = float(figure.find(".//{*}image").get("width"))
    assert float(figure.find(".//{*}rect[@class='box']").get("width")) == width / 2
    assert len(figure.findall(".//{*}path[@class='levels']")) == 2


def test_a_figure_of_a_row_that_is_not_there_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match="row 7"):
        Written(tmp_path, flagged_rows("a", [0, 1]), paper_dir=tmp_path / "out", figure=[7])
    assert not (tmp_path / "out").exists()


def test_every_command_of_the_docs_runs_and_ends_in_a_corrected_table(cli, models, tmp_path):
    models |= {"yamnet": ToneEvents(), "whisper": ToneListener("whisper"), "ms-clap": ToneListener()}
    (tmp_path / "clips").mkdir()
    answers, captions = [], []
    for number in range(12):
        media = f"clips/{number}.wav"
        files.wav(tmp_path / media, files.tone("dog barking", 1 + number / 10))
        answers.append({"media": media, "model": "careful", "answer": "A dog is barking."})
        answers.append({"media": media, "model": "wild", "answer": "A violin is playing."})
        captions.append({"media": media, "captions": ["A dog barking"]})
    for name, rows in {"answers.jsonl": answers, "captions.jsonl": captions}.items():
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    page = (ROOT / "docs" / "compare.md").read_text()
    commands = [line for block in re.findall(r"```bash\n(.*?)```", page, re.DOTALL) for line in block.splitlines()]
    assert [command.split()[1] for command in commands] == ["batch", "report", "audit", "report"]
    for command in commands:
        outcome = cli(*shlex.split(command)[1:])
        assert outcome.status == 0, outcome.err
        if command.split()[1] == "audit":
            rows = [row | {"hallucinated": row["model"] == "wild"} for row in rows_in(tmp_path / "sample.csv")]
            (tmp_path / "sample.csv").write_text(json.dumps(rows))

    table = {row["model"]: float(row["corrected"]) for row in rows_in(tmp_path / "paper" / "table.csv")}
    assert table == {"wild": 1, "careful": 0, "people": 0}
    assert "precision 100% (76% to 100%), 12 of 12; recall 100%" in (tmp_path / "paper" / "method.txt").read_text()
    assert "prediction-powered" in (tmp_path / "paper" / "method.txt").read_text()
    assert (tmp_path / "paper" / "figure.svg").is_file()

    for cuts, flagged in {("0", "0"): 0, ("1", "1"): 12}.items():
        groups = cli("report", "results.jsonl", "--cuts", *cuts, "--json").record["groups"]
        assert next(one for one in groups if one["name"] == "wild")["answers"]["hallucinated"]["count"] == flagged
