"""File readers and remote sources, giving tidy tables."""
