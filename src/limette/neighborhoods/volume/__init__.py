"""3-D scans. With their slices laid end to end, they are painted as images are."""
