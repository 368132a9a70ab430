"""What marks each group."""
