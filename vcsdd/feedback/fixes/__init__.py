"""Try a fix in a confined copy before it is shown. `trial` judges one, and `search` looks for one."""
