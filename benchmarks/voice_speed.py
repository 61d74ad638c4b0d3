"""Time `vcsdd voice` on a large export in which no two comments are the same.

    python benchmarks/voice_speed.py amazonReviewSnippets_GroundTruth.txt

The last tab-separated field of each line supplies the words. Every comment joins halves of two sentences, so
that the reader's cache does not flatter the time.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl

HEADINGS = ["Date", "How likely are you to recommend us?", "Comment", "Plan", "MRR"]
PLANS = [("Free", 0), ("Starter", 29), ("Pro", 99)]


def responses(sentences: list[list[str]], rows: int) -> list[list[object]]:
    chance, comments = random.Random(0), dict[str, None]()
    while len(comments) < rows:
        start, end = chance.sample(sentences, 2)
        comments[" ".join(start[: len(start) // 2] + end[len(end) // 2 :])] = None
    return [
        [f"2025-{chance.randint(1, 12):02}-15", chance.randint(0, 10), comment, *chance.choice(PLANS)]
        for comment in comments
    ]


def write_exports(folder: Path, rows: list[list[object]]) -> None:
    with open(folder / "survey.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADINGS, *rows])
    (folder / "survey.json").write_text(json.dumps([dict(zip(HEADINGS, row, strict=True)) for row in rows]))
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in (HEADINGS, *rows):
        sheet.append(row)
    workbook.save(folder / "survey.xlsx")


def processor_seconds() -> float:
    """The command uses one core, so this is its running time on a machine that is otherwise idle."""
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--analyzer", default="rules", help="auto uses the embedding model")
    arguments = parser.parse_args()
    lines = arguments.sentences.read_text("utf-8").splitlines()
    sentences = [line.rpartition("\t")[2].split() for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        write_exports(Path(folder), responses(sentences, arguments.rows))
        for export in sorted(Path(folder).iterdir()):
            command = [
                sys.executable,
                "-m",
                "vcsdd",
                "voice",
                export.name,
                f"--analyzer={arguments.analyzer}",
                "--format=json",
            ]
            started = processor_seconds()
            printed = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
            seconds = processor_seconds() - started
            report = json.loads(printed)
            counts = (
                f"{report['responses']:,} responses, {report['reading']['by_model']:,} read by the model,"
            )
            print(f"{export.name}: {counts} in {seconds:.1f} s of processor time")


if __name__ == "__main__":
    main()
