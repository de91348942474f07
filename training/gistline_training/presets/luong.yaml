# Luong's global attention with input feeding, and copying
extends: seq2seq
encoder: {bidirectional: true}
decoder: {layers: 1, vocabulary: 1000, copying: true, attention: {kind: global, score: bilinear}}
