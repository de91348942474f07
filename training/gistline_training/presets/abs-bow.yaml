# ABS's language model with the bag-of-words encoder
extends: abs
encoder: {kind: bag}
