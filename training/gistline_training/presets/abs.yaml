# ABS: a feed-forward language model with the attention encoder
task: summarizer
encoder: {kind: attention}
decoder: {kind: feed-forward}
search: {beam: 8, features: false, recombination: true}
training:
  epochs: 12
  min_steps: 300
  batch_size: 32
  encoder_rate: 3.0e-3
  head_rate: 3.0e-3
  weight_decay: 0.1
