"""Manifests, the feature store and batch extraction."""
