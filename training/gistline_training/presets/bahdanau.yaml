# RNNsearch: GRUs with additive attention, and copying
extends: luong
encoder: {cell: gru, layers: 1}
decoder: {cell: gru, attends: before, input_feeding: false, attention: {score: additive}}
