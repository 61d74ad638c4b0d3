"""Find the project's file behind a path, module or package that a tool or a reviewer names."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from vcsdd.codebase.files import project_files
from vcsdd.workspace.files import inside, read_bytes

_LIBRARY = re.compile(
    r"(?:^|/)(?:site-packages|dist-packages|node_modules|\.cargo|\.rustup|rustc|pkg/mod|[Ll]ib/python[\d.]*)/"
    r"|^/.*/src/(?:testing|runtime|reflect)/\w+\.(?:go|s)$|^<|^node:|^internal/.*\.js$|_testmain\.go$"
)
_SOURCE = re.compile(r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|rb|php|cs|swift|c|cc|cpp|h|sh)$")
_WINDOWS_PATH = re.compile(r"(?<![\w.\\-])[\w.-]++(?:\\[\w.-]++)+")
_DEEPEST_MODULE = 32


class ProjectPaths:
    """Resolves paths that were written here, in a subfolder or on another machine."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        # Reports name the same few files thousands of times.
        self.file = cache(self._file)
        self.module = cache(self._module)
        self._go_tests = cache(self._read_go_tests)

    def shortened(self, text: str) -> str:
        """The text with paths given from the project, so that it reads the same in any checkout."""
        top = self.root.as_posix()
        if os.sep != "/":
            text = _WINDOWS_PATH.sub(
                self._with_forward_slashes, text.replace(os.path.join(self.root, ""), "")
            )
        return text.replace(f"file:///{top.lstrip('/')}/", "").replace(f"{top}/", "")

    def _with_forward_slashes(self, path: re.Match[str]) -> str:
        """Only a project's file is respelled, since a backslash in other text may be an escape."""
        return path[0].replace(os.sep, "/") if os.path.isfile(self.root / path[0]) else path[0]

    def cited(self, written: str, folders: Iterable[Path] = (), within: Path | None = None) -> Path | None:
        """The existing file that a reviewer's path means, with links followed.

        The path is tried from the project, then from each of `folders`, and then by its ending. The file must
        lie inside `within`, which is the project unless it is given.
        """
        path = self._normalised(written)
        places = [folder / path for folder in (self.root, *folders)]
        if "/.vcsdd/" in path:
            places.append(self.root / ".vcsdd" / path.rpartition("/.vcsdd/")[2])
        for place in places:
            if (real := inside(within or self.root, place)) and os.path.isfile(real):
                return real
        alike = self.file(path)
        return inside(self.root, alike) if alike and self._existing(alike) else None

    def _normalised(self, written: str) -> str:
        path = self.shortened(written.strip().replace("\\", "/"))
        return posixpath.normpath(path.removeprefix("file://"))

    def _file(self, written: str, near: str | None = None) -> str | None:
        """None for a library or a place outside. A source file that is gone is kept as it was written.

        A bare file name is looked for beside the file `near` first.
        """
        path = self._normalised(written)
        if _LIBRARY.search(path):
            return None
        if path.startswith(("/", "../")) or path[1:3] == ":/":
            return None if os.path.exists(self.root / path) else self._ending_alike(path)
        beside = posixpath.join(posixpath.dirname(near), path) if near and "/" not in path else path
        return self._existing(beside) or self._existing(path) or self._ending_alike(path) or _if_source(path)

    def _module(self, dotted: str) -> tuple[str, list[str]] | None:
        """The file of `tests.test_cart.CartTest`, and the classes that follow the module."""
        parts = dotted.split(".")
        # A name with a space is more often a test's title, which is not worth a look at the disk.
        is_name = re.fullmatch(r"[\w.-]+", dotted) or any(f"{part}.py" in self._by_name for part in parts)
        if len(parts) > _DEEPEST_MODULE or not is_name:
            return None
        for find in (self._existing, self._ending_alike):
            for length in range(len(parts), 0, -1):
                if file := find("/".join(parts[:length]) + ".py"):
                    return file, parts[length:]
        return None

    def go_test(self, package: str, test: str) -> str | None:
        return self._go_tests(package).get(test.partition("/")[0])

    def go_package(self, file: str) -> str:
        """The import path of the package that holds a Go file."""
        top = max((top for top in self._go_modules if file.startswith(top)), key=len, default="")
        return posixpath.dirname(f"{self._go_modules.get(top, '')}/{file.removeprefix(top)}")

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        """Each Go module's folder, as a prefix, with its import path."""
        return {
            manifest.removesuffix("go.mod"): name[1].decode(errors="replace")
            for manifest in self._by_name.get("go.mod", ())
            if (name := re.search(rb'(?m)^\s*module\s+"?([^\s"]+)', read_bytes(self.root / manifest)))
        }

    def _read_go_tests(self, package: str) -> dict[str, str]:
        parts = package.split("/")[-_DEEPEST_MODULE:]
        declared = [
            top + f"{package}/".removeprefix(f"{module}/")
            for top, module in self._go_modules.items()
            if f"{package}/".startswith(f"{module}/")
        ]
        for name in [*declared, *("/".join(parts[start:]) for start in range(len(parts) + 1))]:
            folder = inside(self.root, name)
            files = sorted(folder.glob("*_test.go")) if folder and os.path.isdir(folder) else []
            if files:
                return {
                    name.decode(): file.relative_to(self.root).as_posix()
                    for file in files
                    if file.is_file() and not file.is_symlink()
                    for name in re.findall(rb"(?m)^func (\w+)\(", read_bytes(file))
                }
        return {}

    @cached_property
    def crates(self) -> dict[str, str]:
        """Each Rust crate's folder, as a prefix, with the name that its binaries have."""
        crates = {}
        for manifest in self._by_name.get("Cargo.toml", ()):
            if name := re.search(rb'(?m)^name *= *"([\w-]+)"', read_bytes(self.root / manifest)):
                crates[manifest.removesuffix("Cargo.toml")] = name[1].decode().replace("-", "_")
        return crates

    def _existing(self, path: str) -> str | None:
        real = inside(self.root, path)
        return path if real and os.path.isfile(real) else None

    def _ending_alike(self, path: str) -> str | None:
        """The one file that ends as `path` does: tools run in subfolders, and reports come from CI."""
        named = self._by_name.get(posixpath.basename(path), [])
        if within := [file for file in named if path.endswith(f"/{file}")]:
            return max(within, key=len)
        below = [file for file in named if file.endswith(f"/{path}")]
        return below[0] if len(below) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:

        files = defaultdict(list)
        for file in project_files(self.root):
            files[posixpath.basename(file)].append(file)
        return files


def _if_source(path: str) -> str | None:
    return path if _SOURCE.search(path) and not re.search(r"\s", path) else None
