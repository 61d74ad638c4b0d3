import shutil
import subprocess

import pytest
import yaml

URL = "https://git.example.com/team/vcsdd.git@v1"
WORKFLOW = ".github/workflows/vcsdd.yml"
MAIN = ".gitlab-ci.yml"


def workflow(project):
    return yaml.safe_load(project.read(WORKFLOW))


def setup_script(project):
    return next(
        step["run"] for step in workflow(project)["jobs"]["check"]["steps"] if step.get("id") == "setup"
    )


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
    for name, content in files.items():
        project.write(name, content)
    for tool in ("github", "gitlab"):
        assert project.run("install", tool, "--from", URL).code == 0
    assert setup_script(project) == commands
    actions = [step["uses"] for step in workflow(project)["jobs"]["check"]["steps"] if "uses" in step]
    assert [action.partition("@")[0] for action in actions[1:]] == [
        f"actions/setup-{name}" for name in languages
    ]
    job = yaml.safe_load(project.read(".gitlab/vcsdd-feature.yml"))[".vcsdd-feature"]
    assert (job["image"], job["before_script"][-1]) == (image, commands)
    assert any("python3-venv" in line for line in job["before_script"]) == (languages != ["python"])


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
    assert {job["stage"] for job in yaml.safe_load(project.read(".gitlab/vcsdd.yml")).values()} == {stage}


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
