"""Trains, exports and scores models. Scoring, examples and presets need no torch."""
