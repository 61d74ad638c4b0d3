"""Review every plan in some projects by the rules alone, and print each veto and the count of verdicts.

    python benchmarks/real_plans.py PROJECT...

A plan is a `tasks.md`, or a Markdown file in a folder called `plans`. The projects are only read.
"""

import argparse
from collections import Counter
from pathlib import Path

from vcsdd.codebase.files import project_files
from vcsdd.plan.render.report import PAGES
from vcsdd.plan.workflow import PlanOptions, review_plan

COLUMNS = ("plans", "approved", "conditional", "rejected")


def plans_in(project: Path) -> list[Path]:
    """The project's plans, in the order of their paths."""
    files = (Path(name) for name in sorted(project_files(project)) if name.endswith(".md"))
    return [project / file for file in files if file.name == "tasks.md" or file.parent.name == "plans"]


def main() -> None:
    """Print the vetoes for a reader to judge, then one row for each project."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--conditions", action="store_true", help="print the conditions too")
    arguments = parser.parse_args()
    tallies: dict[str, Counter[str]] = {}
    for project in (folder.resolve() for folder in arguments.projects):
        tally = tallies[project.name] = Counter()
        for plan in plans_in(project):
            review = review_plan(plan, PlanOptions(project, analyzer="rules", dry_run=True), PAGES).review
            tally.update(["plans", review.decision])
            print(f"{plan.relative_to(project.parent)}: {review.decision}, {review.score:g}")
            for fault in review.vetoes:
                print(f"  veto: {fault.problem} ({fault.place.location})")
            for condition in review.conditions if arguments.conditions else ():
                print(f"  condition: {condition}")
    print("".ljust(32), *(name.rjust(11) for name in COLUMNS))
    for name, tally in {**tallies, "total": sum(tallies.values(), Counter())}.items():
        print(name.ljust(32), *(str(tally[column]).rjust(11) for column in COLUMNS))


if __name__ == "__main__":
    main()
