"""Time series, whose windows and channels are filled in."""
