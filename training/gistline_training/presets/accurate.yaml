# A fine-tuned pretrained encoder
task: classifier
encoder:
  kind: bert
  pretrained: null
  window: 128
  windows: 16
  dropout: 0.1
student: null
training:
  epochs: null
  min_steps: 60
  batch_size: 32
  encoder_rate: 1.0e-4
  head_rate: 1.0e-3
  weight_decay: 0.01
