"""Translate with an exported SavedModel, without kbidir."""

import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the SentencePiece ops)

from benchmarks.workers.timing import Request, Translate, serve


def load(request: Request) -> Translate:
    model = tf.saved_model.load(request["model"])

    def translate(lines: list[str]) -> list[str]:
        reply = model.signatures["serving_default"](text=tf.constant(lines))
        return [text.decode() for text in reply["translation"].numpy()]

    return translate


if __name__ == "__main__":
    serve(load)
