import shutil
import subprocess

import pytest
import yaml

from vcsdd.agents.install.installer import installing

URL = "https://git.example.com/team/vcsdd.git@v1"
WORKFLOW = ".github/workflows/vcsdd.yml"
MAIN, JOB, CHILD = ".gitlab-ci.yml", ".gitlab/vcsdd.yml", ".gitlab/vcsdd-feature.yml"


def workflow(project):
    return yaml.safe_load(project.read(WORKFLOW))


def steps(project):
    return workflow(project)["jobs"]["vcsdd"]["steps"]


def setup_script(project):
    return next(step["run"] for step in steps(project) if step.get("id") == "setup")


def gitlab_job(project):
    return yaml.safe_load(project.read(JOB))["vcsdd"]


def install_both(project, files):
    for name, content in files.items():
        project.write(name, content)
    for tool in ("github", "gitlab"):
        assert project.run("install", tool, "--from", URL).code == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflow(project):
    project.git("init")
    project.run("install", "github", "--from", URL)
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("given", "source"),
    [
        (URL, f"git+{URL}"),
        (f" git+{URL}\n", f"git+{URL}"),
        ("git@git.example.com:team/vcsdd.git", "git+ssh://git@git.example.com/team/vcsdd.git"),
        ("ssh://git@git.example.com:2222/vcsdd", "git+ssh://git@git.example.com:2222/vcsdd"),
    ],
)
def test_vcsdd_is_installed_from_the_git_url(project, given, source):
    project.run("install", "github", "--from", given)
    assert workflow(project)["env"]["INSTALL_FROM"] == source


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["github"], "Give --from a git URL"),
        (["gitlab", "--from", "vcsdd"], "is not a git URL"),
        (["github", "--from", "https://git.example.com/${{ github.token }}"], "is not a git URL"),
        (["github", "--from", "https://me:hunter2@git.example.com/vcsdd"], "holds credentials"),
        (["cursor", "--from", URL], "are for github and gitlab"),
    ],
)
def test_a_source_that_cannot_work_is_refused(project, arguments, cause):
    outcome = project.run("install", *arguments)
    assert outcome.code == 2
    assert cause in outcome.stderr
    assert "hunter2" not in outcome.stderr
    assert list(project.root.iterdir()) == []


VITEST = {"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3"}}
PROJECTS = {
    "pnpm": (
        {"package.json": VITEST, "pnpm-lock.yaml": "", ".nvmrc": "\ufeffv22.18.0\r\n"},
        "npm install --global pnpm@10\npnpm install --frozen-lockfile\n",
        ["python", "node"],
        "node:22-trixie",
    ),
    "poetry": (
        {"pyproject.toml": "[tool.poetry]\n", "tests/test_a.py": "def test_a(): ...\n"},
        "python -m pip install poetry\npoetry install\n",
        ["python"],
        "python:3.13",
    ),
    "two suites": (
        {
            "api/pyproject.toml": "[project]\n",
            "api/uv.lock": "",
            "api/tests/test_a.py": "def test_a(): ...\n",
            "web/package.json": VITEST,
            "web/package-lock.json": {},
        },
        "python -m pip install uv\n(cd api && uv sync --locked --all-extras)\n(cd web && npm ci)\n",
        ["python", "node"],
        "node:lts-trixie",
    ),
    "a runner that only a check starts": (
        {"specs/a/acceptance.yaml": "checks: [{id: unit, command: go test ./...}]\n"},
        "go mod download\n",
        ["python", "go"],
        "golang:trixie",
    ),
    "an unknown runner": (
        {"package.json": {"scripts": {"test": "mocha"}}, "package-lock.json": {}},
        "npm ci\n",
        ["python", "node"],
        "node:lts-trixie",
    ),
}


@pytest.mark.parametrize(("files", "commands", "languages", "image"), PROJECTS.values(), ids=PROJECTS)
def test_the_setup_follows_the_runner(project, files, commands, languages, image):
    install_both(project, files)
    assert setup_script(project) == commands
    actions = [step["uses"] for step in steps(project) if "uses" in step]
    assert [action.partition("@")[0] for action in actions[1:]] == [
        f"actions/setup-{name}" for name in languages
    ]
    job = gitlab_job(project)
    assert job["image"] == image
    assert job["before_script"][-1].endswith(commands)
    assert ("--python 3.13" in job["before_script"][-1]) == (languages != ["python"])


@pytest.mark.parametrize(
    ("file", "text", "version"),
    [
        (".python-version", "# ours\n3.9.18\n3.12\n", "3.9"),
        ("pyproject.toml", "[project]\nrequires-python = '>=3.8'", "3.13"),
        ("pyproject.toml", "[project]\nrequires-python = '>=3.9, <3.11'", "3.10"),
        ("pyproject.toml", "[project]\nrequires-python = '>=3.14.2'", "3.14"),
        ("pyproject.toml", "[project]\nrequires-python = '==3.11.4'", "3.11.4"),
        ("pyproject.toml", "[project]\nrequires-python = '$(nonsense)'", "3.13"),
        ("pyproject.toml", "[damaged", "3.13"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '~3.10 || 3.11.x'", "3.11"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.9 <3.13'", "3.12"),
        ("setup.cfg", "[options]\npython_requires = >=3.8, <3.10", "3.9"),
        ("setup.py", "setup(python_requires='~=3.10.2')", "3.10"),
    ],
)
def test_the_tests_get_the_projects_python_and_vcsdd_keeps_its_own(project, file, text, version):
    install_both(project, {file: text, "test_a.py": "def test_a(): ...\n"})
    order = [step.get("name") or step["with"]["python-version"] for step in steps(project)[1:-2]]
    assert order == ["3.13", "Install vcsdd", *({version} - {"3.13"})]
    assert gitlab_job(project)["image"] == f"python:{version}"


LISTS = (
    "[project]\noptional-dependencies = {test = [], docs = []}\n[dependency-groups]\ndev = []\nlint = []\n"
)
PIP = "python -m pip install"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": LISTS}, f"{PIP} 'pip>=25.1' && {PIP} pytest --group dev -e '.[test]'"),
        ({"pyproject.toml": LISTS, "uv.lock": ""}, "uv sync --locked --all-extras --group dev"),
        (
            {"pyproject.toml": LISTS + "[tool.uv]\nconflicts = [[{extra = 'docs'}]]", "uv.lock": ""},
            "uv sync --locked --extra test --group dev",
        ),
        ({"pyproject.toml": LISTS, "poetry.lock": ""}, "poetry install --extras test --with dev"),
        ({"pyproject.toml": "[tool.poetry.group.qa.dependencies]\npytest = '*'"}, "poetry install --with qa"),
        ({"setup.cfg": "[options.extras_require]\ntesting = a"}, f"{PIP} pytest -e '.[testing]'"),
        ({"setup.py": "setup(extras_require={'tests': TESTS, 'a': []})"}, f"{PIP} pytest -e '.[tests]'"),
    ],
)
def test_the_extras_and_groups_for_tests_are_installed(project, files, command):
    install_both(project, files | {"test_a.py": "def test_a(): ...\n"})
    assert setup_script(project).splitlines()[-1] == command


@pytest.mark.parametrize(
    ("own", "is_for_merge_requests"),
    [
        ("stages: [test]\n", True),
        ("unit: {script: make, only: [merge_requests]}\n", True),
        ("workflow:\n  rules: [when: always]\nunit: {script: make}\n", True),
        ("include:\n  - local: a.yml\nunit: {script: make}\n", True),
        ("# No merge_request pipelines here.\nunit: {script: make}\n", False),
    ],
)
def test_gitlab_starts_no_merge_request_pipeline_that_would_lack_the_users_jobs(
    project, own, is_for_merge_requests
):
    for files in ({MAIN: own}, {}):
        install_both(project, files)
        conditions = [rule["if"] for rule in gitlab_job(project)["rules"]]
        assert "$CI_COMMIT_BRANCH" in conditions
        assert ('$CI_PIPELINE_SOURCE == "merge_request_event"' in conditions) == is_for_merge_requests


@pytest.mark.parametrize(
    ("edited", "actions"),
    [(None, ["updated", "removed"]), (CHILD, ["updated", "kept"]), (JOB, ["kept"])],
)
def test_an_earlier_child_pipeline_goes_unless_it_is_edited_or_still_started(project, edited, actions):
    with installing(project.root, False, False, False) as earlier:
        earlier.place(project.root / JOB, f"vcsdd: {{trigger: {{include: {CHILD}}}}}\n")
        earlier.place(project.root / CHILD, ".vcsdd-feature: {}\n")
    if edited:
        project.write(edited, "# Ours\n" + project.read(edited))
    outcome = project.run("install", "gitlab", "--from", URL, "-f", "json")
    assert [file["action"] for file in outcome.json["files"] if file["path"] != MAIN] == actions
    assert (project.root / CHILD).exists() == bool(edited)


def test_a_setup_that_is_given_replaces_that_of_the_dependencies(project):
    project.write("pyproject.toml", "[project]\nname = 'shop'\n")
    project.run(
        "install", "github", "--from", URL, "--setup", "  make deps # all: @SOURCE@", "--setup", "a\n  b"
    )
    assert setup_script(project) == "make deps # all: @SOURCE@\na\n  b\n"


def test_a_project_in_a_subfolder_gets_its_workflow_at_the_top(project):
    project.git("init")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    project.write("apps/shop/.vcsdd/config.yaml", "")
    assert project.run("install", "github", "--from", URL, "-p", "apps/shop").code == 0
    assert workflow(project)["defaults"]["run"]["working-directory"] == "apps/shop"
    # YAML reads the key `on` as true.
    assert workflow(project)[True]["push"] == {"branches": ["trunk"]}


@pytest.mark.parametrize(
    "own",
    [
        None,
        "unit:\n  script: make test\n",
        "# Ours\r\nunit:\r\n  script: make test",
        "include:\n# shared\n- local: a.yml\nunit:\n  script: !reference [.a, script]\n",
        "\ufeffinclude:\r\n    - local: a.yml\r\n",
        "spec:\n  inputs: {}\n---\nunit: {script: make}\n",
    ],
)
def test_gitlab_gains_one_include_and_loses_only_that(project, own):
    if own:
        project.write(MAIN, own)
    before = project.snapshot()
    for _ in range(2):
        assert project.run("install", "gitlab", "--from", URL).code == 0
    included = list(yaml.load_all(project.read(MAIN), yaml.BaseLoader))[-1]["include"]
    assert included.count({"local": ".gitlab/vcsdd.yml"}) == 1
    project.run("install", "gitlab", "--uninstall")
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("stages", "stage"), [("[build, test, ship]", "test"), ("[build, check, .post]", "check")]
)
def test_gitlab_jobs_join_a_stage_that_exists(project, stages, stage):
    project.write(MAIN, f"stages: {stages}\n")
    project.run("install", "gitlab", "--from", URL)
    assert gitlab_job(project)["stage"] == stage


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ("include: a.yml\n", "Make `include` a list"),
        ("{unit: {script: make}}\n", "Make `include` a list"),
        ("a:\n\t- b\n", ".gitlab-ci.yml:2 is not valid YAML"),
    ],
)
def test_a_gitlab_file_that_cannot_be_extended_is_left_alone(project, own, cause):
    project.write(MAIN, own)
    outcome = project.run("install", "gitlab", "--from", URL)
    assert outcome.code == 2
    assert cause in outcome.stderr
    assert project.snapshot() == {MAIN: own.encode()}
