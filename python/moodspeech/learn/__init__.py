"""Classifiers, the two protocols, trained models and monitoring."""
