"""Convert the records of format 1 to the present format, in memory."""

from vcsdd.pipeline.ledger import FORMAT, Ledger


def convert_ledger(ledger: Ledger) -> None:
    """Bring a ledger to the present format. The next command that changes the feature saves it."""
    ledger.format = FORMAT
