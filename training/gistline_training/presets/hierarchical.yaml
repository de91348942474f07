# LSTMs over words and then over sentences, with a weight for each sentence
extends: bilstm
encoder: {kind: hierarchical, window: 50, windows: 42, dropout: 0.4, word_dropout: 0.1}
