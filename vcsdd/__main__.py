"""Let `python -m vcsdd` run the command line."""

from vcsdd.cli import run

run()
