"""A folder of reports, as build tools and CI artifacts leave one."""

import pytest

from vcsdd.evidence.checks.reports import read_report
from vcsdd.pipeline.errors import InputError

PASSING = '<testsuite><testcase name="adds"/></testsuite>'
FAILING = '<testsuite><testcase name="rounds"><failure/></testcase></testsuite>'


def test_reports_in_subfolders_are_read_and_other_xml_is_named(project, caplog):
    project.write("target/TEST-a.xml", PASSING)
    project.write("target/failsafe/deep/TEST-b.XML", FAILING)
    project.write("target/failsafe/deep/._TEST-b.XML", b"\0\5\x16\7")
    project.write("target/failsafe/failsafe-summary.xml", "<failsafe-summary/>")
    project.write("target/jacoco.xml", '<!DOCTYPE report SYSTEM "report.dtd"><report/>')
    (project.root / "target/failsafe/up").symlink_to("..")

    report = read_report(project.root / "target", project.root)

    assert [(result.id, result.passed) for result in report.results] == [("adds", True), ("rounds", False)]
    assert "jacoco.xml, failsafe/failsafe-summary.xml" in caplog.text


@pytest.mark.parametrize("damaged", ["", FAILING[:40], f"<!DOCTYPE testsuite>{FAILING}"])
def test_a_damaged_report_is_not_skipped(project, damaged):
    project.write("target/a.xml", PASSING)
    project.write("target/more/b.xml", damaged)
    with pytest.raises(InputError, match=r"b\.xml"):
        read_report(project.root / "target", project.root)
