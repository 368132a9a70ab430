"""Checks of samples, before anything is learned from them."""
