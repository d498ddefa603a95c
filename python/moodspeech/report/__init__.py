"""Figures, HTML, TextGrid and RTTM. Nothing is computed here."""
