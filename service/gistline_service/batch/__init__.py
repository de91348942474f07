"""Batch jobs: answering a stream of texts, here or on Ray, and the record that resumes it."""
