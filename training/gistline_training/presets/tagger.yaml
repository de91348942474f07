# Keeps or drops each word: the fastest summarizer
extends: luong
decoder: {kind: tagger}
search: {beam: 2}
