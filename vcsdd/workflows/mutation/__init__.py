"""Judge a feature's tests by running them against wrong versions of its code."""
