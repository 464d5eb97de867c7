"""Train a two-decoder translation model on parallel text, and ship it."""
