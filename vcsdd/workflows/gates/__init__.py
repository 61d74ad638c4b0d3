"""Check each gate, move a feature on, and audit the record of what it passed."""
