"""Acceptance checks, and reports of checks that were run elsewhere."""
