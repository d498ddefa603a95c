"""A file or an array becomes 8 kHz mono samples."""
