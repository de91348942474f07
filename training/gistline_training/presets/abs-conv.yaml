# ABS's language model with the convolutional encoder
extends: abs
encoder: {kind: convolution}
