"""The plain count of repeats that search's own is checked against."""


def repeats(tokens, size):
    phrases = [tuple(tokens[start : start + size]) for start in range(len(tokens) - size + 1)]
    return len(phrases) - len(set(phrases))
