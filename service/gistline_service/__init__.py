"""The BentoML service and the model registry."""
