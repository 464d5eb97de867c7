"""Translate with an exported SavedModel, without kbidir."""

import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the SentencePiece ops)

from benchmarks.workers.timing import Request, Translate, serve

BATCH = 64


def load(request: Request) -> Translate:
    model = tf.saved_model.load(request["model"])

    def translate(lines: list[str]) -> list[str]:
        # Batching is the caller's job here. The other systems sort by length too.
        ordered = sorted(lines, key=len)
        translations: list[str] = []
        for start in range(0, len(ordered), BATCH):
            reply = model.signatures["serving_default"](text=tf.constant(ordered[start:][:BATCH]))
            translations += [text.decode() for text in reply["translation"].numpy()]
        return translations

    return translate


if __name__ == "__main__":
    serve(load)
