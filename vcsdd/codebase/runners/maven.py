"""Maven: its tests are in Surefire's JUnit reports, and what did not compile is in its output."""

import re
import shlex
from pathlib import Path

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection, Setup, home_of
from vcsdd.codebase.runners.summaries import Summary, summary_lines
from vcsdd.pipeline.evidence import Result

_DEEPEST_MODULE = 3
# Surefire 2 otherwise cuts the code under test out of each stack trace.
_WHOLE_TRACES = "-DtrimStackTrace=false"
_TEST_PROPERTY = (
    r"skip(?:Tests|ITs)|test|groups|excludedGroups|(?:maven\.test|surefire|failsafe)\.(?!.*version).*"
)
_FAILURE = (
    r"\[ERROR\] (?:Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$"
    r"|Failed to execute goal |\[Help \d+\] http|  mvn <\w+> -rf )|\[INFO\] BUILD FAILURE$"
)


def summaries(lines: list[str]) -> list[Summary]:
    """A build that is told to ignore its failed tests ends in success, as it would with no pipe."""
    return summary_lines(lines, rf"{_FAILURE}|\[INFO\] BUILD SUCCESS$", _FAILURE)


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """A module that does not compile writes no report, so one load error stands for all its tests."""
    if not any(
        re.match(r"\[ERROR\] (?:COMPILATION ERROR|Failed to .* Compilation failure)", line) for line in lines
    ):
        return []
    errors = dict.fromkeys(line for line in lines if re.match(r"\[ERROR\] .*:\[\d+,\d+\] |  symbol: ", line))
    return [
        Result("compilation", "compilation", "failed", None, "Compilation failure", "\n".join(errors), True)
    ]


def _skipped_modules(cases: list[Result], output: str) -> list[Result]:
    """Maven leaves out the modules that depend on one whose tests failed."""
    is_skipped = re.search(r"(?m)^\[INFO\] .* SKIPPED$", output)
    if not is_skipped or not any(case.outcome == "failed" for case in cases):
        return []
    message = "A failure kept the tests of later modules from running."
    return [Result("later modules", "later modules", "failed", None, message, is_load_error=True)]


def _report_folders(folder: Path) -> list[Path]:
    targets = (
        target for depth in range(_DEEPEST_MODULE + 1) for target in folder.glob("*/" * depth + "target")
    )
    return [target / name for target in targets for name in ("surefire-reports", "failsafe-reports")]


def _program(folder: Folder) -> str:
    return "./mvnw" if (folder.path / "mvnw").is_file() else "mvn"


def _detect(folder: Folder) -> Detected | None:
    return (
        Detected(f"{_program(folder)} -B --fail-at-end {_WHOLE_TRACES} test")
        if "pom.xml" in folder.files
        else None
    )


def _reaches(outer: Folder, inner: Folder) -> bool:
    """Maven builds the modules that a pom lists, and the modules of those."""
    path = Path(outer.name_of(inner))
    return any(
        re.search(
            rf"<module>\s*(?:\./)?{re.escape(path.relative_to(above).as_posix())}(?:/|/pom.xml)?\s*<", pom
        )
        for above in path.parents
        if (pom := outer.text(f"{above}/pom.xml"))
    )


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    methods: dict[str, list[str]] = {}
    for test in selection.tests:
        owner = test.id.partition("::")[0].rpartition(".")[2]
        methods.setdefault(owner, []).append(re.split(r"[\[(]", test.name)[0])
    # A display name is not the method's name, so its whole class is run.
    classes = [
        f"{owner}#{'+'.join(f'{name}*' for name in dict.fromkeys(names))}"
        if all(name.isidentifier() for name in names)
        else owner
        for owner, names in methods.items()
    ]
    classes += (Path(file).stem for file in selection.files)
    options = [word for word in invocation.arguments if not word.startswith("-Dtest=")]
    if not any(test.is_load_error for test in selection.tests):
        options.append(shlex.quote(f"-Dtest={','.join(classes)}"))
    # The other modules of a build have none of the chosen tests.
    options += [_WHOLE_TRACES, "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
    return [*options, "-Djacoco.skip=true"]


def _surefire_settings(path: str, text: str) -> object:
    """How the test plugins are configured, which properties can do as well. Their versions are left out."""
    from xml.etree.ElementTree import canonicalize, tostring

    from defusedxml.ElementTree import fromstring

    project = fromstring(text)
    parts = [
        part
        for plugin in project.iterfind(".//{*}plugin")
        if re.search("surefire|failsafe", plugin.findtext("{*}artifactId", ""))
        for part in (*plugin.iterfind("{*}configuration"), *plugin.iterfind("{*}executions"))
    ]
    properties = project.iterfind(".//{*}properties/*")
    parts += (part for part in properties if re.fullmatch(_TEST_PROPERTY, part.tag.rpartition("}")[2]))
    return [canonicalize(tostring(part, "unicode").strip(), strip_text=True) for part in parts]


def _caches() -> list[Path]:
    return [home_of("MAVEN_USER_HOME", ".m2") / "repository"]


RUNNER = Runner(
    name="Maven",
    command="mvn[wd]?",
    suffixes=(".java", ".kt"),
    manifests=("pom.xml",),
    detect=_detect,
    reaches=_reaches,
    setup=lambda folder: Setup("java", "maven", "", folder.name),
    settings={r"pom\.xml": _surefire_settings},
    install_advice="add its artifact to pom.xml",
    choose=_choose,
    summaries=summaries,
    read=read,
    hidden=_skipped_modules,
    ran_none=r"^\[INFO\] No tests to run\.$",
    # A build that goes on to package the code has done its job even with no tests.
    ran_some=r"Tests run: [1-9]|^\[INFO\] Building \w+: ",
    report_folders=_report_folders,
    caches=_caches,
)
