"""The networks in torch, for training and export. Answering a text never imports them."""
