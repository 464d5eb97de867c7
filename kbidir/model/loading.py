"""A run's model, from its `.keras` file."""

import json
import zipfile

from kbidir.model.translation_model import TranslationModel
from kbidir.run import Run


def load_model(run: Run, dtype_policy: str) -> TranslationModel:
    """Only settings and arrays are read, so a run folder can never name code to execute.

    The sharing flags come from the same file as the weights, so the two cannot disagree.
    """
    run.check_model()  # Keras reads the arrays without their checksum
    with run.reading(run.model):
        with zipfile.ZipFile(run.model) as archive:
            config = json.loads(archive.read("config.json"))["config"]
        model = TranslationModel.from_config(config | {"dtype": dtype_policy})
        model.load_weights(run.model)
    return model
