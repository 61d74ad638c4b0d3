"""What is put off to keep start-up short must still work when it is needed."""

import gc
import pkgutil
from importlib import import_module
from pathlib import Path

import vcsdd


def test_every_pattern_that_is_compiled_on_demand_compiles():
    for module in pkgutil.walk_packages(vcsdd.__path__, "vcsdd."):
        if "regex import regex" in Path(module.module_finder.find_spec(module.name).origin).read_text(
            "utf-8"
        ):
            import_module(module.name)

    # An entry point that an earlier test ran has frozen the objects that it found, which hides them.
    gc.unfreeze()
    patterns = [found for found in gc.get_objects() if type(found) is LazyPattern]

    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)
