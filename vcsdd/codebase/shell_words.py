"""Split a shell script into simple commands. `shlex` knows neither here-documents nor `$(...)`."""

import os

MAX_NESTING = 32
_BLANKS = " \t\r"
_WORD_ENDS = _BLANKS + "\n;&|()<>"


class Command:
    """`outputs` are the files it redirects into. `subshells` says which parentheses enclose it."""

    def __init__(self, subshells: tuple[int, ...]) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []
        # The text of its here-documents and here-strings.
        self.inputs: list[str] = []
        self.subshells = subshells
        # The operator after it, such as `&&`, `|` or `;`.
        self.ending = ""


def split_commands(script: str) -> list[Command]:
    """Quotes are removed, and each expansion leaves a `$` in its word."""
    scanner = _Scanner(script)
    scanner.scan(closer="")
    return scanner.commands


class _Scanner:
    def __init__(self, script: str) -> None:
        self.commands: list[Command] = []
        self._text = script
        self._at = 0
        self._subshells: tuple[int, ...] = ()
        # Each here-document that is still to be read: the line that ends it, and its command.
        self._heredocs: list[tuple[str, Command]] = []

    def scan(self, closer: str) -> None:
        command = Command(self._subshells)
        while (char := self._peek()) and char != closer:
            if char in _BLANKS or self._text.startswith("\\\n", self._at):
                self._at += 1 + (char == "\\")
            elif char == "#":
                self._skip_to("\n")
            elif char in "<>":
                self._redirect(command, closer)
            elif char in _WORD_ENDS:
                command.ending = char * 2 if self._text.startswith(("&&", "||"), self._at) else char
                self._at += len(command.ending) - 1
                self.commands.append(command)
                command = Command(self._subshells)
                self._separator(char)
            else:
                word = self._word(closer)
                # The 2 of `2>file` is no argument.
                if not (word.isdigit() and self._peek() in ("<", ">")):
                    command.words.append(word)
        self.commands.append(command)
        self._at += 1

    def _separator(self, char: str) -> None:
        self._at += 1
        if char == "(":
            self._subshell(")")
        while char == "\n" and self._heredocs:
            end, command = self._heredocs.pop(0)
            start = self._at
            while self._peek() and self._skip_to("\n").strip() != end:
                self._at += 1
            command.inputs.append(self._text[start : self._at].removesuffix(end))

    def _subshell(self, closer: str) -> None:
        outer = self._subshells
        if len(outer) < MAX_NESTING:
            self._subshells = (*outer, self._at)
            self.scan(closer)
            self._subshells = outer

    def _redirect(self, command: Command, closer: str) -> None:
        operator = ""
        while (char := self._peek()) and (char in "<>&|" or (char == "-" and operator == "<<")):
            operator += char
            self._at += 1
        while self._peek() in (" ", "\t"):
            self._at += 1
        word = self._word(closer)
        if operator in ("<<", "<<-"):
            self._heredocs.append((word, command))
        elif operator == "<<<":
            command.inputs.append(word)
        elif operator in (">", ">>", ">|") and word:
            command.outputs.append(word)

    def _word(self, closer: str) -> str:
        pieces = []
        is_quoted = False
        while (char := self._peek()) and (is_quoted or char not in _WORD_ENDS + closer):
            self._at += 1
            if char == '"':
                is_quoted = not is_quoted
            elif char == "'" and not is_quoted:
                pieces.append(self._skip_to("'"))
                self._at += 1
            elif char == "\\" and self._escapes_next(is_quoted):
                pieces.append(self._peek().replace("\n", ""))
                self._at += 1
            elif char == "`" or (char == "$" and self._peek() == "("):
                self._at += char == "$"
                self._subshell("`" if char == "`" else ")")
                pieces.append("$")
            else:
                pieces.append(char)
        return "".join(pieces)

    def _escapes_next(self, is_quoted: bool) -> bool:
        """Whether the backslash just read is an escape. On Windows it may part the names in a path."""
        if is_quoted:
            return self._peek() in '"\\$`\n'
        return os.name != "nt" or not (self._peek().isalnum() or self._peek() in "._*")

    def _peek(self) -> str:
        return self._text[self._at : self._at + 1]

    def _skip_to(self, char: str) -> str:
        start, found = self._at, self._text.find(char, self._at)
        self._at = len(self._text) if found < 0 else found
        return self._text[start : self._at]
