"""All that changes the store. A service only reads it, so a Bento leaves this out."""
