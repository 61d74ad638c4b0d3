"""Run a spec's checks, and keep their latest results."""
