import pytest

SPEC = """\
# Shop

- **FR-001**: An order of more than 20 items MUST cost 5 less.
- **FR-002**: Delivery MUST cost 3.
"""


@pytest.fixture
def change(project):
    """Commit a project with a spec and some files, write others over it, and run `mutate` on the change."""

    def lay_out(before, after, command=None):
        project.write("specs/shop/spec.md", SPEC)
        project.write(".vcsdd/config.yaml", {"tests": {"command": command}})
        for name, content in before.items():
            project.write(name, content)
        project.git("init", "-q")
        project.git("add", "-A")
        project.git("commit", "-qm", "Begin")
        for name, content in after.items():
            project.write(name, content)
        return lambda *more: project.run("mutate", "specs/shop", "--since", "HEAD", "-f", "json", *more)

    return lay_out


def verdicts(outcome):
    """Each requirement's verdict, in the order of the spec."""
    return [requirement["verdict"] for requirement in outcome.json["requirements"]]
