"""The designs for tables, where a feature takes values drawn from its column."""
