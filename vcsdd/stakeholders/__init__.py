"""Feedback that stakeholders file on a document, as labelled GitHub issues."""
