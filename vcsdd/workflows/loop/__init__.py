"""The unattended loop: give an agent its work, judge the turn, and stop when a person is needed."""
