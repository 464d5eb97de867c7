"""Tells whether two configs name the same text."""

import hashlib

from kbidir.config import Config
from kbidir.corpus import read_pairs


def fingerprint(config: Config) -> str:
    """A hash of the training and validation pairs, whatever their paths, formats and encodings."""
    digest = hashlib.sha256()
    for entries in (config.data.train, config.data.valid):
        for pair in read_pairs(entries, config.data):
            # The lengths keep text that moves to a neighbouring field from hashing the same.
            record = f"{len(pair.source)} {len(pair.target)} {pair.source}{pair.target}"
            digest.update(record.encode())
        digest.update(b"end")
    return digest.hexdigest()
