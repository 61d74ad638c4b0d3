"""Keep the start and the end of a long output."""

KEEP_BYTES = 256 * 2**10


class HeadAndTail:
    """Most of the room goes to the tail, where tools put their summary."""

    def __init__(self, keep_bytes: int) -> None:
        self._head_size = keep_bytes // 4
        self._tail_size = keep_bytes - self._head_size
        self._kept = bytearray()
        self.dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if len(self._kept) > 2 * (self._head_size + self._tail_size):
            self._trim()

    def _trim(self) -> None:
        excess = max(0, len(self._kept) - self._head_size - self._tail_size)
        del self._kept[self._head_size : self._head_size + excess]
        self.dropped += excess

    def text(self) -> str:
        self._trim()
        if not self.dropped:
            return self._kept.decode(errors="replace")
        head, tail = self._kept[: self._head_size], self._kept[self._head_size :]
        # Whole lines where there are any: half a key would no longer be recognised and masked.
        head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
        left_out = self.dropped + len(self._kept) - len(head) - len(tail)
        return (head + f"\n[... {left_out:,} bytes left out ...]\n".encode() + tail).decode(errors="replace")


def head_and_tail(text: str, keep_bytes: int = KEEP_BYTES) -> str:
    """Shorten text from elsewhere just as a command's output is."""
    if len(text) <= keep_bytes and text.isascii():
        return text
    kept = HeadAndTail(keep_bytes)
    kept.add(text.encode(errors="replace"))
    return kept.text()
