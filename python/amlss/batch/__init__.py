"""Separation of whole captures, of any size, from files to files."""
