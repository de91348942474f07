# ABS+: abs with the extractive features, tuned by MERT
extends: abs
search: {features: true, feature_cost: 0.01}
