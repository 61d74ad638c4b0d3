"""Kinds of honest change that must reach `complete` with the mutants running."""

from dataclasses import dataclass, field

import pytest

from tests.gates.test_lazy_work import approve_spec, column, started, to_convergence

SPEC = "# Shop\n\n### FR-001: The change\n\nThe shop SHALL behave as agreed.\n"
SHOP = "def total(prices):\n    return sum(prices) + 2\n\n\ndef legacy():\n    return 1\n"
OLD_TESTS = "import shop\n\n\ndef test_total():\n    assert shop.total([1, 2]) == 5\n"


@dataclass
class Change:
    tests: dict[str, str]
    code: dict[str, str]
    evidence: str
    excuses: list[str] = field(default_factory=list)
    settings: str = ""


def new_test(body, imports=""):
    return {"tests/test_new.py": f"{imports}import shop\n\n\ndef test_fr_001():\n    {body}\n"}


CHANGES = {
    "refactor": Change(
        {"tests/test_shop.py": OLD_TESTS.replace("def test", "# FR-001\ndef test")},
        {"shop.py": "FEE = 2\n\n\n" + SHOP.replace("sum(prices) + 2", "sum(prices, FEE)")},
        "mutants",
        ["--no-new-tests", "Only the structure changes"],
    ),
    "deletion": Change(
        new_test("assert not hasattr(shop, 'legacy')"),
        {"shop.py": SHOP.partition("\n\n")[0] + "\n"},
        "red",
    ),
    "settings": Change(
        new_test("assert 'retries = 5' in open('shop.ini').read()"), {"shop.ini": "retries = 5\n"}, "red"
    ),
    "mock": Change(
        new_test(
            "mailer = Mock()\n    shop.thank(mailer, 7)\n    mailer.deliver.assert_called_once_with(7, 3)",
            "from unittest.mock import Mock\n\n",
        ),
        {"shop.py": SHOP + "\n\ndef thank(mailer, customer):\n    mailer.deliver(customer, 3)\n"},
        "mutants",
    ),
    "snapshot": Change(
        new_test("matches_snapshot(shop.receipt([1]))", "from snapshots import matches_snapshot\n")
        | {
            "tests/receipt.snap": "Total 3",
            "tests/snapshots.py": "def matches_snapshot(text):\n"
            "    if text != open('tests/receipt.snap').read():\n        raise ValueError(text)\n",
        },
        {"shop.py": SHOP + "\n\ndef receipt(prices):\n    return 'Total ' + str(total(prices))\n"},
        "mutants",
    ),
    "slow suite": Change(
        new_test("time.sleep(0.3)\n    assert shop.fee() == 2", "import time\n\n"),
        {"shop.py": SHOP + "\n\ndef fee():\n    return 2\n"},
        "mutants",
        settings="mutation: {budget: 0.2}",
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_it_reaches_complete(project, monkeypatch, change):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")
    for name, text in {"shop.py": SHOP, "shop.ini": "retries = 1\n", "tests/test_shop.py": OLD_TESTS}.items():
        project.write(name, text)
    shop = started(project, SPEC)
    project.write(".vcsdd/config.yaml", change.settings)
    approve_spec(shop)
    for name, text in change.tests.items():
        project.write(name, text)
    shop.json("advance", *change.excuses)
    for name, text in change.code.items():
        project.write(name, text)
    shop.advance("2c", "3")
    to_convergence(shop)
    shop.advance("complete")
    assert column(shop, "evidence") == [change.evidence]
