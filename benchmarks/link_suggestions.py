"""Hide the ids that a project's tests cite, and see whether `vcsdd link` finds the authors' files again.

    python benchmarks/link_suggestions.py --project REPOSITORY SPEC... [--project REPOSITORY SPEC...]

A SPEC is a spec folder, or the file that holds its requirements, from its repository. The work is done in a
temporary copy, where the ids of requirements and tasks are taken out of the test files and their names.
"""

import argparse
import re
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from vcsdd.codebase.files import project_files
from vcsdd.evidence.links.links import ProjectLinks
from vcsdd.evidence.links.suggest import suggest_links
from vcsdd.features.target import Target
from vcsdd.specs import ids
from vcsdd.specs.folder import Spec

COLUMNS = ("requirements", "first", "in three")


def authors_files(target: Target) -> dict[str, set[str]]:
    """For each requirement, the test files that cite it, or that cite one of its tasks."""
    links, files = (
        ProjectLinks(target.workspace).links(target, Spec.of(target), tests_only=True),
        defaultdict(set),
    )
    stated = set(links.stated)
    for citation in links.own:
        if citation.in_tests and citation not in stated:
            files[citation.id].add(citation.file)
    return files


def id_pattern(targets: list[Target]) -> re.Pattern[str]:
    """Matches the ids of these specs and of tasks, however a test spells them."""
    names = (requirement.id for target in targets for requirement in Spec.of(target).requirements)
    series = {"[-_ ]?".join(re.findall(r"[^\W_]+", ids.split_number(name)[0])) for name in names}
    prefixes = "|".join(sorted(series, key=len, reverse=True))
    start = r"(?:(?<![A-Za-z\d])|(?<=[a-z])(?=[A-Z]))"
    return re.compile(
        rf"{start}(?:(?i:{prefixes}|user story)s?[-_: ]{{0,2}}\d|[Tt]\d\d)\d*(?:\.\d+)*(?:[a-z]\b)?"
    )


def copy_without_ids(project: Path, copy: Path, pattern: re.Pattern[str], tests: set[str]) -> dict[str, str]:
    """Copy a project with the ids hidden, and give each file's original name by its new one."""
    original_names = {}
    for name in project_files(project):
        hides = name in tests
        # An x stands in for the id, so that the code still parses. It is too short to count as a word.
        new_name = pattern.sub("x", name) if hides else name
        original_names[new_name] = name
        (copy / new_name).parent.mkdir(parents=True, exist_ok=True)
        if hides:
            text = (project / name).read_bytes().decode(errors="surrogateescape")
            (copy / new_name).write_bytes(pattern.sub("x", text).encode(errors="surrogateescape"))
        else:
            shutil.copyfile(project / name, copy / new_name)
    return original_names


def measure(project: Path, specs: list[str], copy: Path) -> dict[str, Counter[str]]:
    """Count, for each spec, the requirements whose suggestions are in one of the authors' files."""
    targets = [Target.open(project / spec, project) for spec in specs]
    test_files = set(ProjectLinks(targets[0].workspace).tests.files)
    original_names, tallies = copy_without_ids(project, copy, id_pattern(targets), test_files), {}
    for spec, target in zip(specs, targets, strict=True):
        hidden, started = Target.open(copy / spec, copy), time.process_time()
        found = suggest_links(hidden).requirements
        tally = tallies[f"{project.name}/{spec}"] = Counter(ms=round(1000 * (time.process_time() - started)))
        suggested = {unlinked.requirement.id: unlinked.suggestions for unlinked in found}
        # A requirement that is still linked, as by a task that names its very test, needs no suggestion.
        for name, files in authors_files(target).items():
            if name not in suggested:
                tally["still linked"] += 1
                continue
            hits = [original_names[one.test.partition("::")[0]] in files for one in suggested[name]]
            tally.update({"requirements": 1, "first": any(hits[:1]), "in three": any(hits[:3])})
    return tallies


def main() -> None:
    """Print one row for each spec, and their total."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--project", nargs="+", action="append", required=True, metavar=("REPOSITORY", "SPEC")
    )
    tallies: dict[str, Counter[str]] = {}
    for project, *specs in parser.parse_args().project:
        with tempfile.TemporaryDirectory() as copy:
            tallies |= measure(Path(project).resolve(), specs, Path(copy).resolve())
    total = sum(tallies.values(), Counter())
    print(*(name.rjust(12) for name in (*COLUMNS, "still linked", "CPU ms")))
    for name, tally in {**tallies, "total": total}.items():
        print(*(str(tally[column]).rjust(12) for column in (*COLUMNS, "still linked", "ms")), "", name)
    print(*(f"{total[column] / max(1, total['requirements']):12.0%}" for column in COLUMNS))


if __name__ == "__main__":
    main()
