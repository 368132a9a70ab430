"""A tree of subtypes: splits that seek separation, each with its own held-out test."""
