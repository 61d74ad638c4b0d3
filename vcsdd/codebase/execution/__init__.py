"""What each test executes. `recording` makes the record, and `record` describes it."""
