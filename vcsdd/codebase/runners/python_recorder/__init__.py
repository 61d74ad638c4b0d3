"""Runs inside the project's own Python, and notes which lines each test executes.

`python_recording` copies this package to a scratch folder, where a `sitecustomize` starts it. It must work
from Python 3.8 on. It imports little beyond what is built in, so it hides no module of the project.
"""
