"""Tell a tool's settings from the project's own code, by its path. The hook loads this."""

import os

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "composer.json", "mix.exs")
# As in `vitest.config.ts`, `karma.conf.js` and `vitest.workspace.ts`.
_MARKS = frozenset({"config", "conf", "workspace"})
_SCRIPTS = frozenset(
    {"setup.py", "noxfile.py", "gulpfile.js", "gulpfile.ts", "gruntfile.js", "dangerfile.js", "dangerfile.ts"}
)
_STEMS = frozenset({"tsconfig", "jsconfig", "docker-compose", "compose"})
_DATA = frozenset({"json", "yaml", "yml", "toml"})


def is_tool_settings(root: str, path: str) -> bool:
    """Whether a file sets up a tool, though it may be written in a programming language.

    A name such as `app.config.ts` counts only at the top of a package. Deeper down it is the product's own.
    """
    folder, _, name = path.rpartition("/")
    parts = name.lower().split(".")
    if any(step.startswith(".") for step in path.split("/")) or name in _MANIFESTS:
        return True
    if (parts[0] in _STEMS and parts[-1] in _DATA) or path.endswith(("docs/conf.py", "docs/source/conf.py")):
        return True
    is_named_so = name.lower() in _SCRIPTS or not _MARKS.isdisjoint(parts[1:-1])
    return (
        is_named_so
        and not {"test", "spec"} & {*parts[-2:-1]}
        and (not folder or any(os.path.isfile(f"{root}/{folder}/{manifest}") for manifest in _MANIFESTS))
    )
