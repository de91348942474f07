# Hard attention, trained by REINFORCE, and copying
extends: luong
decoder: {attention: {kind: hard}}
