"""Stakeholder feedback as text, JSON and a Markdown report."""
