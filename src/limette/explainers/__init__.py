"""The public classes and their options."""
