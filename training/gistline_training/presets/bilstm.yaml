# A bidirectional LSTM with attention pooling
task: classifier
encoder: {kind: recurrent, window: 128, windows: 16, dropout: 0.4, word_dropout: 0.1}
pooling: attention
student: null
training:
  epochs: 12
  min_steps: 300
  batch_size: 32
  encoder_rate: 3.0e-3
  head_rate: 3.0e-3
  weight_decay: 0.1
