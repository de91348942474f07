# A two-layer LSTM encoder and decoder with no attention
extends: abs
encoder: {kind: recurrent, layers: 2, bidirectional: false}
decoder: {kind: recurrent, layers: 2, attention: {kind: none}}
search: {beam: 4, recombination: false}
