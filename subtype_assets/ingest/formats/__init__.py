"""Readers for particular file formats."""
