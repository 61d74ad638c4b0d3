"""Run a plain `sh` script on a Windows machine that has no `sh`.

It knows quotes, `$NAME`, `NAME=value`, globs, `&&`, `||`, `;`, pipes, redirections and a few builtins. A
script with anything else is refused before any of it runs. It starts for every command, as a script of its
own, so it imports only the standard library.
"""

import glob
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from typing import IO

_NOT_FOUND = 127
_VARIABLE = r"\$(?:[A-Za-z_]\w*|\{\w+\}|\?)"
_LONE_DOLLAR = r"""\$(?![\w({@*#!$?-])"""
_PIECE = (
    rf"""\\.|'[^']*'|"(?:\\.|{_VARIABLE}|{_LONE_DOLLAR}|[^"\\$`])*"|{_VARIABLE}|{_LONE_DOLLAR}"""
    r"""|[^\s;&|()<>'"\\$`]+"""
)
_TOKEN = re.compile(
    rf"[ \t]+|\\\n|#[^\n]*|(?P<operator>&&|\|\||[;|\n])"
    rf"|(?P<redirection>(?:[12]?>&[12]|(?:[12]?>>?|<)[ \t]*(?:{_PIECE})++))|(?P<word>(?:{_PIECE})++)",
    re.DOTALL,
)
_NEEDS_SH = re.compile(r"[!{.]|if|for|while|until|case|set|source|eval|exec|trap|unset")
_SETTING = re.compile(r"[A-Za-z_]\w*=")
_PROGRAM_SUFFIXES = (".exe", ".cmd", ".bat")
_ADVICE = "Install Git for Windows, whose sh and tools vcsdd then uses."


class _Step:
    """One program's words and redirections as they were written, and the operator that comes before it."""

    def __init__(self, operator: str) -> None:
        self.operator = operator
        self.words: list[str] = []
        self.redirections: list[str] = []


def _pipelines(script: str) -> list[list[_Step]]:
    steps, at = [_Step(";")], 0
    while at < len(script):
        token, step = _TOKEN.match(script, at), steps[-1]
        if token is None or (not step.words and _NEEDS_SH.fullmatch(token[0])):
            print(f"`{script[at:].split()[0]}` needs a POSIX shell. {_ADVICE}", file=sys.stderr)
            sys.exit(_NOT_FOUND)
        at = token.end()
        if token["word"] or token["redirection"]:
            (step.words if token["word"] else step.redirections).append(token[0])
        elif token["operator"] and (step.words or step.redirections):
            steps.append(_Step(token[0]))
    pipelines: list[list[_Step]] = []
    for step in steps:
        if step.operator == "|":
            pipelines[-1].append(step)
        elif step.words or step.redirections:
            pipelines.append([step])
    return pipelines


class _Shell:
    def __init__(self) -> None:
        self._status = 0
        self._unexported: dict[str, str] = {}

    def run(self, script: str) -> int:
        for pipeline in _pipelines(script):
            if pipeline[0].operator != ("&&" if self._status else "||"):
                try:
                    self._status = self._run_pipeline(pipeline)
                except OSError as error:
                    print(error, file=sys.stderr, flush=True)
                    self._status = 2
        return self._status

    def _run_pipeline(self, pipeline: list[_Step]) -> int:
        started: list[subprocess.Popen[bytes] | int] = []
        source = os.dup(0)
        for step in pipeline:
            following, sink = (-1, os.dup(1)) if step is pipeline[-1] else os.pipe()
            with ExitStack() as files:
                stdin, stdout, stderr = open(source, "rb"), open(sink, "wb"), open(os.dup(2), "wb")  # noqa: SIM115
                streams: list[IO[bytes]] = [files.enter_context(file) for file in (stdin, stdout, stderr)]
                for redirection in step.redirections:
                    self._redirect(redirection, streams, files)
                started.append(self._start(step.words, streams))
            source = following
        return [process if isinstance(process, int) else process.wait() for process in started][-1]

    def _redirect(self, redirection: str, streams: list[IO[bytes]], files: ExitStack) -> None:
        _, number, operator, written = re.split(r"^([12]?)(>&|>>|>|<)[ \t]*", redirection)
        stream = int(number or operator != "<")
        if operator == ">&":
            streams[stream] = streams[int(written)]
            return
        name, mode = self._text(written), {"<": "rb", ">": "wb", ">>": "ab"}[operator]
        streams[stream] = files.enter_context(open(os.devnull if name == "/dev/null" else name, mode))  # noqa: SIM115

    def _start(self, written: list[str], streams: list[IO[bytes]]) -> subprocess.Popen[bytes] | int:
        """A builtin is run at once, and gives its exit code."""
        count = next((at for at, word in enumerate(written) if not _SETTING.match(word)), len(written))
        settings = dict(self._text(word).split("=", 1) for word in written[:count])
        match [field for word in written[count:] for field in self._fields(word)]:
            case []:
                for name, value in settings.items():
                    (os.environ if name in os.environ else self._unexported)[name] = value
            case ["export", *exported]:
                for name, equals, value in (word.partition("=") for word in exported):
                    os.environ[name] = value if equals else self._value(name)
            case ["cd", folder]:
                os.chdir(folder)
            case ["echo", *words]:
                streams[1].write(" ".join(words).encode() + b"\n")
            case ["exit", *code]:
                sys.exit(int(code[0]) if code else self._status)
            case ["true" | "false" | ":" as name, *_]:
                return int(name == "false")
            case words:
                return _start_program(words, os.environ | settings, streams)
        return 0

    def _fields(self, word: str) -> list[str]:
        """What a word stands for: an unquoted variable may hold several words, and a glob names files."""
        if re.fullmatch(_VARIABLE, word):
            return self._text(word).split()
        pieces = re.findall(_PIECE, word, re.DOTALL)
        pattern = "".join(
            glob.escape(self._text(piece)) if piece[0] in "'\"\\$" else piece for piece in pieces
        )
        found = glob.glob(pattern) if pattern != glob.escape(self._text(word)) else []
        return sorted(name.replace(os.sep, "/") for name in found) or [self._text(word)]

    def _text(self, word: str) -> str:
        def expanded(found: re.Match[str]) -> str:
            piece = found[0]
            if re.fullmatch(_VARIABLE, piece):
                return self._value(piece.strip("${}"))
            if piece[0] == '"':
                return re.sub(rf'\\["\\$`\n]|{_VARIABLE}', expanded, piece[1:-1])
            if piece[0] == "\\":
                return piece[1:].strip("\n")
            return piece[1:-1] if piece[0] == "'" else piece

        return re.sub(_PIECE, expanded, word, flags=re.DOTALL)

    def _value(self, name: str) -> str:
        own = {"?": str(self._status), "PWD": os.getcwd().replace(os.sep, "/")}
        return own.get(name) or os.environ.get(name, self._unexported.get(name, ""))


def _start_program(
    words: list[str], env: dict[str, str], streams: list[IO[bytes]]
) -> subprocess.Popen[bytes] | int:
    # Beside npm.cmd lies a script named npm, which is for sh.
    is_named_in_full = os.name != "nt" or words[0].lower().endswith(_PROGRAM_SUFFIXES)
    suffixes = ("",) if is_named_in_full else _PROGRAM_SUFFIXES
    folders = [""] if os.path.dirname(words[0]) else os.get_exec_path(env)
    places = (os.path.abspath(os.path.join(folder, words[0] + end)) for folder in folders for end in suffixes)
    program = next(filter(shutil.which, places), None)
    if program is None:
        streams[2].write(f"{words[0]}: not found. Is it a POSIX tool or script? {_ADVICE}\n".encode())
        return _NOT_FOUND
    command: str | list[str] = [program, *words[1:]]
    if program.lower().endswith((".cmd", ".bat")):
        interpreter = os.environ.get("COMSPEC", "cmd.exe")
        command = f'"{interpreter}" /d /v:off /s /c "{" ".join(map(_quoted_for_batch, command))}"'
    return subprocess.Popen(command, env=env, stdin=streams[0], stdout=streams[1], stderr=streams[2])


def _quoted_for_batch(word: str) -> str:
    """cmd.exe reads a batch file's arguments itself, and would obey the `|` or `%` in a test's name."""
    if re.fullmatch(r"[\w./\\:@+-]+", word):
        return word
    escaped = re.sub(r'(\\*)("|$)', r"\1\1\2\2", word.replace("\n", " "))
    # An empty piece of a variable that always exists keeps `%NAME%` from being seen whole.
    return '"' + escaped.replace("%", "%%cd:~,%") + '"'


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8", newline="") as _script:
        sys.exit(_Shell().run(_script.read()))
