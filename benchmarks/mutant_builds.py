"""Measure how many mutants compile.

    python benchmarks/mutant_builds.py FOLDER '**/*.go' 'go build ./...' [SAMPLES]

The command runs in a copy of the folder, where `{}` stands for the mutated file. A mutant compiles if the
command then reports no more errors than it did before, so a project's dependencies need not be installed.
"""

import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from vcsdd.codebase.mutants import mutants_of


def main(folder, pattern, command, samples="50"):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(folder, Path(scratch, "copy")))

        def errors(path):
            line = command.replace("{}", shlex.quote(path))
            ran = subprocess.run(line, shell=True, cwd=root, capture_output=True, text=True)
            return max(1, (ran.stdout + ran.stderr).count("error")) if ran.returncode else 0

        errors_before = cache(errors)
        texts = {file.relative_to(root).as_posix(): file.read_text() for file in sorted(root.glob(pattern))}
        mutants = [mutant for path, text in texts.items() for mutant in mutants_of(path, text).mutants]
        chosen = random.Random(0).sample(mutants, min(int(samples), len(mutants)))
        compiled = 0
        for mutant in chosen:
            allowed = errors_before(mutant.path)
            (root / mutant.path).write_text(mutant.text)
            if errors(mutant.path) <= allowed:
                compiled += 1
            else:
                print(mutant.location, mutant.diff[:160])
            (root / mutant.path).write_text(texts[mutant.path])
        print(f"{compiled} of {len(chosen)} compile, of {len(mutants)} mutants")


if __name__ == "__main__":
    main(*sys.argv[1:])
