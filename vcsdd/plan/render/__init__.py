"""A plan's review as text, JSON and a Markdown report."""
