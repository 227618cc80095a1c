"""The pictures that the command line draws. They need no display."""
