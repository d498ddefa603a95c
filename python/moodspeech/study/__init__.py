"""Assessments, labels and partitions."""
