"""Run tests against wrong versions of a change, to learn whether they can tell."""
