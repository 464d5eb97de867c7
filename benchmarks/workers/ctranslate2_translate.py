"""Translate with CTranslate2, to a forced length."""

from ctranslate2 import Translator
from sentencepiece import SentencePieceProcessor

from benchmarks.workers.timing import Request, Translate, serve


def load(request: Request) -> Translate:
    # A batch on each core, which CTranslate2 recommends for throughput.
    translator = Translator(
        request["model"], compute_type="int8", inter_threads=request["cores"], intra_threads=1
    )
    pieces = SentencePieceProcessor(request["pieces"])

    def translate(lines: list[str]) -> list[str]:
        results = translator.translate_batch(
            pieces.encode(lines, out_type=str),
            beam_size=request["beam"],
            max_batch_size=request["batch_size"],
            min_decoding_length=request["length"],
            max_decoding_length=request["length"] + 1,  # One more step, for the end marker.
        )
        return [pieces.decode(result.hypotheses[0]) for result in results]

    return translate


if __name__ == "__main__":
    serve(load)
