"""Input past a limit is refused within a memory cap, and outside paths lead nowhere."""

import resource

import pytest

from tests.features import FeatureFiles, finding

FINDING = ".vcsdd/features/greet/reviews/sprint-1/output/findings/FIND-002.json"
LEDGER = ".vcsdd/features/greet/vcsdd.json"
CHECKS = "specs/greet/acceptance.yaml"
MEMORY = 512 * 2**20
LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
ROUNDS = '{{"format": 2, "phase": "3", "mode": "lean", "rounds": [{}{{}}]}}'
TOO_MUCH = {
    "huge file": (FINDING, None, "over the limit of 32 MiB"),
    "huge state": (".vcsdd/features/greet/state.json", None, "over the limit of 256 MiB"),
    "huge spec": ("specs/greet/requirements.md", None, "MiB"),
    "deep JSON": (FINDING, "[" * 100_000 + "]" * 100_000, "limit of 64 levels"),
    "dense JSON": (FINDING, "[" + "[]," * 10_000_000 + "[]]", "2,000,000 lists"),
    "dense ledger": (LEDGER, ROUNDS.format("{}," * 1_400_000), "lists and objects"),
    "ledger of many faults": (LEDGER, ROUNDS.format("{},".ljust(20) * 500_000), "damaged at rounds.0"),
    "dense YAML": (".vcsdd/config.yaml", "a: [" + "[]," * 340_000 + "[]]", "200,000 values"),
    "deep YAML": (".vcsdd/config.yaml", "a: " + "[" * 500 + "]" * 500, "limit of 64 levels"),
    "YAML aliases": (CHECKS, LAUGHS, "expands to over"),
    "many checks": (
        CHECKS,
        "checks:\n" + "".join(f"- {{id: c{n}, command: a}}\n" for n in range(1001)),
        "1,000",
    ),
    "XML entities": (
        "report.xml",
        f'<!DOCTYPE t [<!ENTITY e0 "x">{ENTITIES}]><testsuite name="&e9;"/>',
        "DTD",
    ),
    "deep XML": ("report.xml", "<testsuite>" * 100_000, "64 levels"),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_too_much_is_refused_in_little_memory(project, kind):
    file, content, said = TOO_MUCH[kind]
    FeatureFiles(project).left_by_plugin("3").review("sprint-1", finding("spec_gap"))
    with project.write(file, content or "").open("ab") as opened:
        # A sparse file of 4 GiB takes no space.
        opened.truncate(None if content else 4 * 2**30)
    report = ["-r", file] if file.endswith(".xml") else []
    outcome = project.spawn("feedback", "--apply", *report, preexec_fn=cap_memory)
    assert (outcome.code, outcome.stdout) == (2, "")
    assert said in outcome.stderr
    assert not (project.root / ".vcsdd/history.jsonl").exists()


def test_a_source_file_over_the_limit_is_passed_over_in_little_memory(project):
    FeatureFiles(project).write_spec()
    project.write("test_small.py", "def test_fr_001():\n    assert table\n")
    project.write("test_large.py", f"def test_fr_002():\n    assert [{'[],' * 3_000_000}]\n")
    outcome = project.spawn("trace", "specs/greet", "-f", "json", preexec_fn=cap_memory)
    assert [row["tests"] for row in outcome.json["requirements"]] == [["test_small.py::test_fr_001"], []]


@pytest.mark.parametrize("path", ["../private.md", "{outside}", "linked.md", "../../../private.md"])
def test_a_finding_reads_and_writes_nothing_outside_the_project(project, path):
    outside = project.root.parent / "private.md"
    outside.write_text("### FR-001: Private\n\nThe private words.\n")
    files = FeatureFiles(project).left_by_plugin("3")
    for folder in (project.root, project.root / "specs/greet"):
        (folder / "linked.md").symlink_to(outside)
    path = path.format(outside=outside)
    amendment = {"target_file": path, "section": "FR-001", "action": "modify", "content": "Changed."}
    evidence = {"filePath": path, "lineRange": "1-3"}
    files.review("sprint-1", finding("spec_gap", findingId=path, evidence=evidence, specAmendment=amendment))
    printed = files.run("feedback", "--apply", "--agent-format", "generic").stdout
    assert project.run("report", "-o", "report.html").code == 0
    assert files.resolve(path).code == 0
    assert "private words" not in printed + project.read("report.html")
    assert outside.read_text().endswith("The private words.\n")
    assert sorted(project.root.parent.iterdir()) == [outside, project.root]


def test_a_feature_folder_that_links_outside_is_refused(project, tmp_path):
    files = FeatureFiles(project).left_by_plugin("1a")
    (project.root / files.folder).rename(tmp_path / "elsewhere")
    (project.root / files.folder).symlink_to(tmp_path / "elsewhere")
    assert "leads outside the project" in files.run("advance").stderr
    assert [path.name for path in (tmp_path / "elsewhere").iterdir()] == ["state.json"]
