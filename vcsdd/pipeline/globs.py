"""Match the configured globs. The hook loads this, and compiling them would take longer than all it does."""

MAX_ALTERNATIVES = 1000


class Globs:
    """Globs that are taken apart once, to be matched against many paths.

    `*`, `?` and `[a-z]` stay within one name, `**` spans folders, and `{a,b}` is either.
    """

    def __init__(self, globs: "list[str] | tuple[str, ...]") -> None:
        # Each is also taken as it stands, for a name with brackets such as `app/[slug]`.
        self._folders = tuple(glob.removesuffix("/**") + "/" for glob in globs)
        patterns = [pattern.split("/") for glob in globs for pattern in spelled_out(glob)]
        self._patterns = [(_longest_plain_piece(parts), parts) for parts in patterns]

    def match(self, path: str) -> bool:
        """Whether a glob matches the file, or names a folder that holds it."""
        if f"{path}/".startswith(self._folders):
            return True
        for piece, parts in self._patterns:  # noqa: SIM110
            if piece in path and _matches(path.split("/"), parts):
                return True
        return False


def matches_any(path: str, globs: "list[str] | tuple[str, ...]") -> bool:
    """Match a single path, as `Globs` does."""
    return Globs(globs).match(path)


def spelled_out(glob: str) -> list[str]:
    """The patterns that a glob stands for. One that ends in a plain name also means all in that folder."""
    patterns = []
    for pattern in _alternatives(glob) if "{" in glob else (glob,):
        patterns.append(pattern)
        last = pattern.rpartition("/")[2]
        if "*" not in last and "?" not in last and "[" not in last:
            patterns.append(pattern.removesuffix("/") + "/**")
    return patterns


def _alternatives(glob: str) -> list[str]:
    waiting = [glob]
    expanded: list[str] = []
    while waiting and len(expanded) < MAX_ALTERNATIVES:
        whole = waiting.pop()
        inner, brace, tail = whole.partition("}")
        head, opening, choices = inner.rpartition("{")
        if brace and opening and "," in choices:
            waiting += (head + choice + tail for choice in choices.split(","))
        else:
            expanded.append(whole)
    return expanded


def _longest_plain_piece(parts: list[str]) -> str:
    """Some text that every match holds, such as an extension. Looking for it rules most globs out at once."""
    pieces = [piece for part in parts if "?" not in part and "[" not in part for piece in part.split("*")]
    return max(pieces, key=len, default="")


def _matches(names: list[str], parts: list[str]) -> bool:
    # Each number is a count of names that the parts so far can account for.
    reached = [0]
    for part in parts[:-1]:
        if part == "**":
            reached = list(range(reached[0], len(names)))
        else:
            reached = [at + 1 for at in reached if at + 1 < len(names) and _matches_name(names[at], part)]
        if not reached:
            return False
    return parts[-1] == "**" or (reached[-1] == len(names) - 1 and _matches_name(names[-1], parts[-1]))


def _matches_name(name: str, part: str) -> bool:
    if "?" in part or "[" in part:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, part.replace("[^", "[!"))
    if "*" not in part:
        return name == part
    first, *middle, last = part.split("*")
    if not name.startswith(first):
        return False
    rest = name[len(first) :]
    for piece in filter(None, middle):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return rest.endswith(last)
