# A pretrained encoder, and a small decoder that copies whole words
task: summarizer
encoder:
  kind: bert
  pretrained: null
  window: 512
  dropout: 0.1
decoder:
  kind: pointer
  vocabulary: 1000
  dropout: 0.25
search:
  beam: 4
  word_bonus: null
  features: true
training:
  epochs: 6
  min_steps: 200
  batch_size: 32
  encoder_rate: 2.0e-4
  head_rate: 1.5e-3
  weight_decay: 0.05
