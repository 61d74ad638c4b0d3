"""Runs in the project's own Python, to try many mutants with one import and one collection.

It must work from Python 3.8 on, with nothing installed but the test runner.
"""
