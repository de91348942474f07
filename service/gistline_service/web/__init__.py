"""The HTTP side of the service: who may ask, what waits, and what is answered."""
