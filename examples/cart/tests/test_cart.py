from cart import is_full, label, total


def test_total_is_the_sum():
    assert total([2, 3]) == 5


def test_fr_002_full_cart():
    assert is_full(["tea"] * 20)
    assert not is_full(["tea"] * 19)


def test_label():
    assert label(["tea", "jam"]) == "2 items"
