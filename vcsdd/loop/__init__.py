"""Give a coding agent turns until the work is done or a person is needed."""
