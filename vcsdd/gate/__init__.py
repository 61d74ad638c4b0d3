"""The merge gate: judge any change against its base. Start at `run.py`."""
