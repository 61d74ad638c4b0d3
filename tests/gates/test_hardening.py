"""The hardening reports: written by vcsdd in lean mode, and by hand in strict mode."""

import pytest

from tests.features import HARDENING_REPORTS, FeatureFiles
from tests.gates import greeter

pytestmark = pytest.mark.usefixtures("without_mutants")
CONTRACT = "---\nstatus: approved\n---\n\n- CRIT-001: Greets\n"
SAYS_X = "## Tooling\n\nx\n\n## Summary\n\nx\n"


def test_lean_mode_runs_the_proofs_and_writes_no_report(at, project):
    files = at("5")
    assert project.run("proof", "add", "PROP-001", "--command", "test -f proved").code == 0
    assert files.refusals() == ["proof_failed"]
    project.write("proved", "")

    files.advance("6", "complete")

    assert not list((project.root / files.folder).glob("verification/*.md"))
    assert files.run("audit").code == 0


def test_in_strict_mode_reports_are_written_by_hand_and_go_stale_with_the_code(project):
    files = FeatureFiles(project)
    folder = f"{files.folder}/verification"
    greeter.start(files, "--mode", "strict")
    files.review("spec")
    assert files.run("approve", "--reason", "Read it").code == 0
    files.advance("2a")
    greeter.write_tests(files)
    greeter.write_code(files)
    project.write(f"{files.folder}/contracts/sprint-1.md", CONTRACT)
    files.review("contracts/sprint-1")
    files.advance("3")
    greeter.pass_review(files)
    assert files.refusals() == [*["hardening_report"] * 3, "security_results"]
    files.harden()
    project.write(f"{folder}/security-report.md", SAYS_X)
    assert files.refusals() == ["hardening_report"]
    greeter.harden(files)

    project.write("greeter.py", greeter.CODE.replace('"', "'"))
    assert files.refusals() == ["criteria_not_evaluated"]
    project.write("greeter.py", greeter.CODE.replace("not name", "not name.strip()"))
    files.advance("3")
    files.review("sprint-1/iteration-2")
    files.advance("5")
    assert files.refusals() == ["hardening_report_stale"] * 3
    for name in ("verification-report.md", "security-report.md", "purity-audit.md"):
        project.write(f"{folder}/{name}", HARDENING_REPORTS[name] + "\nIt still holds for blank names.\n")
    files.advance("6")
