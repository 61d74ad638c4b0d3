"""Customer feedback: read survey, review and ticket exports, and find what they say."""
