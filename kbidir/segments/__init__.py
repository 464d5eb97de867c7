"""Rules on raw text, in core TensorFlow string operations so that an export shares them."""
