"""Two questions about a row of Adult: what would change its prediction, and what rule holds it."""
