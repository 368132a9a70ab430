"""Who is who in a lake, and who has been withdrawn or erased."""
