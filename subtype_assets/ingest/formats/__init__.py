"""Readers for particular file formats and portals."""
