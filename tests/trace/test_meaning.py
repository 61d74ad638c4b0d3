"""Which edits to a requirement leave it asking the same."""

import pytest

from vcsdd.specs.meaning import what_changed, words_of

SAME = [
    ("1. The cart SHALL hold\n   at most 20 items.", "- [x] the **cart** shall hold, at most, 20 items"),
    ("### A *well-known* __name__ (a\\*b)", "- A _well known_ **name** (a*b)."),
    ("It cannot take 1,000 `items`", "It cannot take 1000 items"),
    ("购物车最多容纳，二十件", "购物车最多\n容纳二十件。"),
]
CHANGED = [
    ("It shal recieve it", "It shall receive it"),
    ("at most 20", "at most 10"),
    ("within 1.5 s", "within 15 s"),
    ("down to -5", "down to 5"),
    ("at most sixty", "at most sixth"),
    ("count < 5", "count <= 5"),
    ("take 10% off", "take $10 off"),
    ("It shall log", "It shall not log"),
    ("It is now shown", "It is not shown"),
    ("It can log", "It can't log"),
    ("a valid name", "an invalid name"),
    ("encrypt it", "decrypt it"),
    ("over http", "over https"),
    ("empty the cart", "empty the card"),
    ("up to 5 MB", "up to 5 GB"),
    ("up to 5 MB", "up to 5 Mb"),
    ("charge price * rate", "charge price / rate"),
    ("charge `(price + tax) * rate`", "charge `price + tax * rate`"),
    ("when `paid`", "when `!paid`"),
    ("set `userId`", "set `userid`"),
    ("It shall not log", "It shall ~~not~~ log"),
    ("系统应当记录所有请求", "系统应当不记录所有请求"),
]


@pytest.mark.parametrize(("then", "now"), SAME + CHANGED)
def test_only_layout_is_no_change(then, now):
    assert (not what_changed(words_of(then), words_of(now))) == ((then, now) in SAME)
