"""Print what a release's docs show of its surface, for test_surface.py to hold later versions to.

Run it with the Python of an environment that has the release and its extras installed:

    RELEASE/bin/python tests/promises/record.py CHECKOUT_OF_RELEASE > tests/promises/surface.json
"""

import json
import os
import re
import sys
from collections import defaultdict
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory


def grouped(facts, shown):
    """By subject, the facts whose names are all `shown`. A key whose type is known needs no second entry."""
    subjects = defaultdict(set)
    for subject, fact in facts:
        name = re.split("[:=]", re.sub(r"^[\d*]+:", "", str(fact)))[0]
        if subject.startswith("exit") or shown.issuperset(re.findall(r"[A-Za-z_]\w*", f"{subject} {name}")):
            subjects[subject].add(str(fact))
    return {
        subject: sorted(found - {fact.rpartition(":")[0] for fact in found})
        for subject, found in sorted(subjects.items())
    }


def words_in_docs(checkout):
    pages = [checkout / "README.md", checkout / ".vcsdd.example/config.yaml", *checkout.glob("docs/**/*.md")]
    words = {word for page in pages for word in re.findall(r"\w+", page.read_text("utf-8"))}
    # The facts' own wording.
    return words | {"X", "__init__", "argument", "console_scripts", "extends", "extras", "requires", "self"}


def main():
    """Print one line for each subject."""
    # The repository goes last, so that it gives the tests' modules but not vcsdd itself.
    sys.path.append(str(Path(__file__).resolve().parents[2]))
    from tests.promises import declared, tours
    from tests.support import Project

    shown = words_in_docs(Path(sys.argv[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(PATH=path, GIT_CONFIG_GLOBAL=os.devnull, VCSDD_VOICE_MODEL="none")
    parts = {part.__name__: grouped(part(), shown) for part in declared.PARTS}
    for tour in tours.TOURS:
        with TemporaryDirectory() as folder:
            root = Path(folder, "project").resolve()
            root.mkdir()
            with chdir(root):
                parts[tour.__name__] = grouped(tour(Project(root)), shown)
    blocks = (
        f'"{name}": {{\n' + ",\n".join(f" {json.dumps(row)}: {json.dumps(part[row])}" for row in part) + "\n}"
        for name, part in parts.items()
    )
    print("{\n" + ",\n".join(blocks) + "\n}")


if __name__ == "__main__":
    main()
