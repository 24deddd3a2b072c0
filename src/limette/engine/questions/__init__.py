"""The questions that follow "why?": what would change the outcome, and when it holds."""
