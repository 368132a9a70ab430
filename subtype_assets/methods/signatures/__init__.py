"""Risk signatures, cell fractions and drug response."""
