# Luong's local attention around a predicted centre, and copying
extends: luong
decoder: {attention: {kind: local-p}}
