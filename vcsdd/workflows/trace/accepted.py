"""The links that were accepted into links.yaml, checked against the spec and the tests as they are now."""

from typing import NamedTuple

from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.errors import did_you_mean
from vcsdd.specs.citations import Citation
from vcsdd.specs.folder import Spec
from vcsdd.specs.links_file import load_links
from vcsdd.workspace.target import Target


class BrokenLink(NamedTuple):
    """An entry of links.yaml that links nothing, because its test or its requirement is gone."""

    id: str
    test: str
    problem: str


def accepted_links(
    target: Target, spec: Spec, written: WrittenTests
) -> tuple[list[Citation], list[BrokenLink]]:
    """Give each sound entry as if its test cited the requirement, and the others with what is wrong."""
    citations, broken = [], []
    for link in dict.fromkeys(load_links(target.spec_dir).links):
        file, requirement = link.test.partition("::")[0], spec.find(link.requirement)
        test = written.find(link.test)
        is_test_file = file in written.sources.files and (
            written.sources.is_test(file) or written.in_file(file)
        )
        if requirement and test:
            citations.append(Citation.of_test(requirement.id, test))
        elif requirement and is_test_file and link.test == file:
            citations += Citation.of_test_file(requirement.id, file, written.in_file(file))
        elif not requirement:
            hint = did_you_mean(link.requirement, (known.id for known in spec.requirements))
            problem = f"The spec has no such requirement. {hint}"
            broken.append(BrokenLink(link.requirement, link.test, problem.strip()))
        elif is_test_file:
            hint = did_you_mean(
                link.test.partition("::")[2], (near.key.name for near in written.in_file(file))
            )
            broken.append(BrokenLink(requirement.id, link.test, f"The file has no such test. {hint}".strip()))
        else:
            broken.append(BrokenLink(requirement.id, link.test, "There is no such test file."))
    return citations, broken
