"""Synthetic voices and studies with known truth."""
