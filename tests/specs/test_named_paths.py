"""The paths that a task names, for the links to its tests and the warning of a missing file."""

import pytest

from vcsdd.specs.named_paths import named_paths


@pytest.mark.parametrize("text", ["src/a.py", "Add `src/a.py`.", "See (src/a.py), then go", "In src/a.py:12"])
def test_punctuation_is_no_part_of_a_path(text):
    assert list(named_paths(text)) == [("src/a.py", True)]


@pytest.mark.parametrize(
    "text", ["src/*_a.py", "{name}_a.py", "https://example.com/a.py", "a.py()", "用户a.py"]
)
def test_a_glob_a_placeholder_an_address_or_a_call_is_not_plain(text):
    assert [named.is_plain for named in named_paths(text)] == [False]
