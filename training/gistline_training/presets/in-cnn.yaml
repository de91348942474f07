# Meng et al.'s gated convolutions, guided by the last few words
extends: tag-cnn
encoder: {kind: in-cnn, word_dim: 64, dim: 96}
