# A small transformer with attention pooling
extends: bilstm
encoder: {kind: self-attention, window: 128, windows: 16, word_dropout: 0.1}
training: {encoder_rate: 1.5e-3, head_rate: 1.5e-3}
