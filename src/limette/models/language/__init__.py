"""Models that answer a prompt with text: networks in this process, and chat endpoints."""
