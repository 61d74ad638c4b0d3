"""Run tests on altered code in a copy of the project, so that the user's files are never touched."""
