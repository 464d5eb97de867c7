"""Finding the best translation. Knows models only through the `Stepper` protocol."""
