"""Read a change for signs that its code was fitted to its tests. Nothing here runs or writes anything.

Each module gives `Sign`s of one kind, with the edits that would show whether the sign is real.
"""
