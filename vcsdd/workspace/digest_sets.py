"""Store a set of short digests in little room, since a project may have tens of thousands of tests.

Sorted, they differ by small gaps, whose upper bytes compress well when they are kept together.
"""

import base64
import zlib
from collections.abc import Iterable
from itertools import accumulate, pairwise

# Among 25,000 tests, one new test in ten thousand is mistaken for a member.
DIGITS = 7
_GAP_BYTES = 4
_MOST_DIGESTS = 2_000_000


def pack_digests(digests: Iterable[str]) -> str:
    """One line of text for digests of `DIGITS` hexadecimal digits."""
    numbers = sorted({int(digest, 16) for digest in digests})
    gaps = b"".join((later - earlier).to_bytes(_GAP_BYTES) for earlier, later in pairwise([0, *numbers]))
    by_place = b"".join(gaps[place::_GAP_BYTES] for place in range(_GAP_BYTES))
    return base64.b64encode(zlib.compress(by_place)).decode() if numbers else ""


def unpack_digests(packed: str) -> frozenset[str]:
    """Read what `pack_digests` wrote. Raises ValueError if it is damaged."""
    if not packed:
        return frozenset()
    stream = zlib.decompressobj()
    try:
        by_place = stream.decompress(base64.b64decode(packed), _MOST_DIGESTS * _GAP_BYTES)
    except zlib.error as error:
        raise ValueError(error) from None
    if not stream.eof:
        raise ValueError("the digests are cut short, or over the limit")
    count = len(by_place) // _GAP_BYTES
    gaps = (int.from_bytes(by_place[start::count]) for start in range(count))
    return frozenset(f"{number:0{DIGITS}x}" for number in accumulate(gaps))
