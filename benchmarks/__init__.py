"""Measurements of gistline beside its peers."""
