"""One weighted least-squares fit with intervals, for any sample."""
