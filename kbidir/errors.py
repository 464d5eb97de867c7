"""The failures that a user can mend."""


class KbidirError(Exception):
    """Names the file, the line or key, and the remedy. The CLI prints it without a traceback."""
