"""The hardening reports: written by vcsdd in lean mode, and by hand in strict mode."""

import pytest

from tests.features import HARDENING_REPORTS, FeatureFiles
from tests.gates import greeter

pytestmark = pytest.mark.usefixtures("without_mutants")
CONTRACT = "---\nstatus: approved\n---\n\n- CRIT-001: Greets\n"
SAYS_X = "## Tooling\n\nx\n\n## Summary\n\nx\n"


def test_in_lean_mode_vcsdd_writes_what_is_missing_and_says_what_was_not_done(at, project):
    files = at("5")
    folder, own = f"{files.folder}/verification", HARDENING_REPORTS["purity-audit.md"]
    project.write(f"{folder}/purity-audit.md", own)
    assert project.run("proof", "add", "PROP-001", "--command", "python -c 'import greeter'").code == 0
    assert "No security scan was run." in " ".join(files.json("advance")["notes"])
    written = project.read(f"{folder}/verification-report.md")
    for fact in ("PROP-001: proved", "test_fr_001_greets_by_name", "3 passed", "## Proof Obligations"):
        assert fact in written
    assert "No security scan was run." in project.read(f"{folder}/security-report.md")

    project.write(f"{folder}/verification-report.md", written + "\nRead by the owner.\n")
    project.write(f"{folder}/security-results/scan.txt", "No issues.\n")
    files.advance("complete")
    assert project.read(f"{folder}/purity-audit.md") == own
    assert project.read(f"{folder}/verification-report.md") == written + "\nRead by the owner.\n"
    assert "neither ran nor read" in project.read(f"{folder}/security-report.md")
    assert not (project.root / folder / "security-results/no-scan.txt").exists()
    assert files.run("audit").code == 0


def test_in_lean_mode_a_report_that_says_x_is_kept_and_draws_a_warning(at, project):
    files = at("6")
    project.write(f"{files.folder}/verification/security-report.md", SAYS_X)
    assert "empty_reports" in [warning["code"] for warning in files.json("advance")["warnings"]]
    assert project.read(f"{files.folder}/verification/security-report.md") == SAYS_X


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
