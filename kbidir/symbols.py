"""The ids that mean the same in every vocabulary. No text ever encodes to a control id."""

PAD = 0
UNKNOWN = 1
START = 2
END = 3
PLACEHOLDERS = range(4, 36)
FIRST_TEXT_ID = PLACEHOLDERS.stop

# Luong's unkpos: an unknown word that translates the source word this many places to its left.
UNKNOWN_AT = {distance: PLACEHOLDERS.start + 19 + distance for distance in range(-7, 8)}
