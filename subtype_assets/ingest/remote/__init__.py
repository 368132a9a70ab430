"""Public repositories and plain URLs, delivered as local files that the readers take."""
