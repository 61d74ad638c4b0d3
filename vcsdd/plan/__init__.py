"""Review a plan on four dimensions: feasibility, completeness, risk and resources."""
