"""Simulations with known truth that show how often the verdict and the choice of k are right."""
