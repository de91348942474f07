task: classifier
encoder:
  pretrained: null
  window: 256
  dropout: 0.1
training:
  epochs: 5
  min_steps: 100
  batch_size: 32
  encoder_rate: 1.0e-4
  head_rate: 3.0e-3
  weight_decay: 0.01
