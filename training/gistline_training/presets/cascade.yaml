# A distilled student, which hands its doubts to the encoder
extends: accurate
student:
  alone: false
  dim: 128
  buckets: 65536
  dropout: 0.15
  epochs: 4
  rate: 5.0e-3
  transfer_pieces: 400000
