"""Many runs together: shared batches, failures, executors and checkpoints."""
