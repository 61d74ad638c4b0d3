import pytest

from tests.specs.dialects import BMAD, INTAKE, KIRO, KITTY, OPENSPEC, SPEC_KIT, VCSDD
from vcsdd.specs.folder import Spec


def listed(project, content, name="spec.md"):
    project.write(name, content)
    outcome = project.run("spec", "list", name, "-f", "json")
    assert outcome.code == 0, outcome.stderr
    return [(each["id"], each["start_line"], each["end_line"]) for each in outcome.json["requirements"]]


DIALECTS = {
    "intake": (INTAKE, [("FR-01", 5, 14), ("FR-10", 16, 18), ("NFR-01", 22, 24)]),
    "vcsdd": (VCSDD, [("REQ-001", 3, 6), ("REQ-002", 10, 11), ("REQ-NG-001", 15, 15)]),
    "kiro": (KIRO, [("Requirement 1", 5, 12), ("Requirement 2", 14, 20)]),
    "spec kit": (SPEC_KIT, [("FR-001", 7, 9), ("FR-002", 10, 11), ("FR-002a", 11, 11)]),
    "openspec": (OPENSPEC, [("Token expiry", 5, 12), ("Token expiry notice", 14, 16)]),
    "bmad": (BMAD, [("FR1", 5, 5), ("FR2", 6, 6), ("NFR1", 8, 8)]),
    "spec kitty": (KITTY, [("FR-001", 5, 5), ("FR-002", 6, 6)]),
}
SAVED_AS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_is_listed_with_its_lines(project, dialect, saved_as):
    text, expected = DIALECTS[dialect]
    assert listed(project, SAVED_AS[saved_as](text)) == expected


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("### 要件1: 検索\n\n本文\n", "要件1"),
        ("### 需求 1：搜索\n\n正文\n", "需求 1"),
        ("### Requisito 3\n\nTexto\n", "Requisito 3"),
        ("- **RF-001**: El sistema DEBE buscar.\n", "RF-001"),
        ("- ФТ-12: Система должна искать.\n", "ФТ-12"),
        ("### Mahitaji 1\n\n#### Vigezo\n\n1. Kwanza\n", "Mahitaji 1"),
        ("### User Story 2 - Browse (Priority: P1)\n\nText\n", "US2"),
        ("FR-7: Setext title\n------\n\nText\n", "FR-7"),
        ("- [x] **FR-3** [P1]: Ticked and tagged\n", "FR-3"),
    ],
)
def test_ids_in_other_languages_and_shapes(project, text, found):
    assert [each[0] for each in listed(project, text)] == [found]


@pytest.mark.parametrize(
    "text",
    [
        "```\n### FR-1: In a fence\n```\n",
        "~~~\n- FR-1: In a fence that never closes\n",
        "<!--\n### FR-1: In a comment\n-->\n",
        "---\ntitle: x\nFR-1: in front matter\n---\n",
        "> - FR-1: In a quotation\n",
        "    - FR-1: In indented code\n",
        "This sentence wraps just before\nFR-1: and goes on.\n",
        "- FR-1 and FR-2: both matter\n",
        "- AES-256: a cipher\n- FIND-001: a finding\n",
    ],
)
def test_what_only_looks_like_a_definition_is_none(project, text):
    assert listed(project, text) == []


def test_a_form_feed_does_not_shift_the_lines(project):
    assert listed(project, "Intro\x0c\u2028more\n\n- FR-1: One\n") == [("FR-1", 3, 3)]


def test_a_coverage_map_does_not_bring_a_removed_requirement_back(project):
    text = BMAD.replace("FR2: A user can share a report.\n", "")
    assert [each[0] for each in listed(project, text)] == ["FR1", "NFR1"]


def test_an_id_defined_twice_is_listed_twice_with_a_warning(project):
    project.write("spec.md", "### FR-1: One\n\n### FR-1: Again\n")
    outcome = project.run("spec", "list", "spec.md")
    assert "2 requirements" in outcome.stdout
    assert "more than once" in outcome.stderr


def test_a_folder_lists_the_files_that_define_and_not_those_that_cite(project):
    project.write("specs/x/prd.md", BMAD)
    project.write("specs/x/epics.md", "FR1: A user can export a report.\n")
    project.write("specs/x/design.md", "### FR9: Only discussed\n")
    found = project.run("spec", "list", "specs/x", "-f", "json").json["requirements"]
    assert [(each["id"], each["file"]) for each in found] == [
        (name, "specs/x/prd.md") for name in ("FR1", "FR2", "NFR1")
    ]


@pytest.mark.parametrize(
    ("spec", "file", "tasks", "requirement", "labels"),
    [
        (INTAKE, "tasks.md", "## Task 1: Form\n\nFR-01\n\n## Task 2: Timer\n\nFR-10\n", "FR-01", ["Task 1"]),
        (KIRO, "tasks.md", "- [ ] 1. Search\n  - _Requirements: 1.2_\n- [ ] 2. Refund\n", "1", ["Task 1"]),
        (SPEC_KIT, "tasks.md", "- [ ] T001 Set up\n- [x] T002 [P] Tiles (FR-002)\n", "FR-002", ["T002"]),
        (
            OPENSPEC,
            "tasks.md",
            "- [ ] 1.1 Add the token expiry notice\n",
            "Token expiry notice",
            ["Task 1.1"],
        ),
        (OPENSPEC, "tasks.md", "- [ ] 1.1 Add the token expiry notice\n", "Token expiry", []),
        (
            BMAD,
            "epics.md",
            "## Epic 1\n\n**FRs covered:** FR2\n\n### Story 1.1: Share\n",
            "FR2",
            ["Story 1.1"],
        ),
        (KITTY, "tasks/WP01.md", "---\nrefs: [FR-002]\n---\n# WP01: Owners\n", "FR-002", ["WP01"]),
    ],
)
def test_tasks_are_linked_as_each_dialect_links_them(project, spec, file, tasks, requirement, labels):
    project.write("specs/x/spec.md", spec)
    project.write(f"specs/x/{file}", tasks)
    assert [task.label for task in Spec.load(project.root / "specs/x").tasks_for([requirement])] == labels


def test_ids_are_cited_whole(project):
    spec = Spec.load(project.write("spec.md", INTAKE))
    assert [each.id for each in spec.cited_in("NFR-01 and FR-100, test_fr_10")] == ["NFR-01", "FR-10"]


def test_open_questions_leave_out_those_that_are_quoted(project):
    text = "- FR-1: Sort [NEEDS CLARIFICATION: by what?]\n\nWrite `[NEEDS CLARIFICATION: why]` when unsure.\n"
    found = Spec.load(project.write("spec.md", text)).clarifications()
    assert [each[1:] for each in found] == [(1, "[NEEDS CLARIFICATION: by what?]")]


def test_ticking_a_task_leaves_the_fingerprint_alone(project):
    def fingerprint(tasks):
        return Spec.load(project.write("specs/x/tasks.md", tasks).parent).fingerprint()

    assert (
        fingerprint("- [ ] 1. Build\n") == fingerprint("- [x] 1. Build\r\n") != fingerprint("- [ ] 1. Skip\n")
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("# Spec\n".encode("utf-16-le"), "is not text", id="utf-16-unmarked"),
        pytest.param("x" * (8 * 2**20 + 1), "over the limit of 8 MiB", id="size"),
        pytest.param("\n" * 200_001, "200,000 lines", id="lines"),
        pytest.param("|" * 200_001, "200,000 table cells", id="cells"),
        pytest.param("- " * 40 + "FR-1: Deep\n", "nests lists over 16 deep", id="depth"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(project, content, message):
    project.write("spec.md", content)
    outcome = project.run("spec", "list", "spec.md")
    assert (outcome.code, message in outcome.stderr) == (2, True)


TOLD_APART = {
    "a category called PROP": ("## Properties\n\n- [ ] **PROP-01**: Add a property\n", ["PROP-01"]),
    "a proof obligation": ("- FR-1: Sort.\n\n## Proof obligations\n\n- PROP-001: Idempotent.\n", ["FR-1"]),
    "translated stories": ("### ユーザーストーリー１ - 沸かす\n\n### 用户故事 2 — 保温\n", ["US1", "US2"]),
    "technologies": ("- FR2: Sign in.\n- **FIDO2**: keys\n- MP3: audio\n- MP4: video\n", ["FR2"]),
    "an unusual series": ("- SEC1: Encrypt.\n- SEC2: Sign.\n", ["SEC1", "SEC2"]),
}


@pytest.mark.parametrize(("content", "expected"), TOLD_APART.values(), ids=TOLD_APART)
def test_ids_are_told_from_what_looks_like_them(project, content, expected):
    assert [name for name, _, _ in listed(project, content)] == expected


@pytest.mark.parametrize(
    "checklist", ["## Launch\n\n- NFR1: soak", "### Verification\n\n- NFR1: soak", "- [ ] NFR1: soak"]
)
def test_a_checklist_only_restates_an_id(project, checklist):
    content = f"## Requirements\n\n**NFR1:** It SHALL run for a week.\n\n{checklist}\n"
    assert listed(project, content) == [("NFR1", 3, 3)]


def test_an_openspec_change_removes_and_renames(project, tmp_path):
    (tmp_path / "change.md").write_text(
        "## RENAMED Requirements\n- FROM: `### Requirement: Cart tax`\n- TO: `### Requirement: Sales levy`\n"
        "## ADDED Requirements\n### Requirement: Gift wrap\nIt SHALL wrap.\n\n"
        "## REMOVED Requirements\n### Requirement: Old coupons\n**Reason**: Unused.\n"
    )
    spec = Spec.load(tmp_path / "change.md")
    assert [(found.id, found.is_mandatory, found.is_removed) for found in spec.requirements] == [
        ("Sales levy", False, False),
        ("Gift wrap", True, False),
        ("Old coupons", False, True),
    ]
    assert spec.cited_in("test_cart_tax, now the sales levy") == [spec.find("Cart tax")]


def test_other_specs_may_use_openspecs_headings(project):
    project.write("s/spec.md", "## Requirements\n\n- FR-1: Boil.\n\n## Removed requirements\n\nNone.\n")
    assert project.run("spec", "amend", "add", "FR-2", "s", "-c", "Pour.", "--apply").code == 0
    assert [found.start_line for found in Spec.load(project.root / "s").requirements] == [3, 4]
