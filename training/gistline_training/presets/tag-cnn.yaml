# Meng et al.'s gated convolutions, guided by a tag on the last word written
extends: abs
encoder: {kind: tag-cnn, word_dim: 64, dim: 96}
decoder: {context: 3}
