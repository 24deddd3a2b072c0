"""What a run on a prompt needs besides: an answer, its score, and fewer sources to weigh."""
