"""The model file: a zip archive of one JSON document, and the NumPy arrays that it refers to."""

import hashlib
import json
import os
import zipfile
import zlib
from copy import copy
from typing import Any

import numpy as np

from skptg._support.atomic import whole_file
from skptg.descriptors import PeriodicTableFeaturizer

from .base import ReadyModel
from .encoding import decode, encode

FORMAT = "skptg model"
VERSION = 1
_DOCUMENT = "model.json"
_MOST_BYTES = 4 * 2**30
_MOST_DOCUMENT_BYTES = 2**28
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError),
    *(AttributeError, LookupError, TypeError, ValueError, SyntaxError),
)


def save_model(model: ReadyModel, path: str | os.PathLike[str]) -> None:
    """Write a fitted model, whole or not at all."""
    arrays: dict[str, np.ndarray] = {}

    def store(array: np.ndarray) -> str:
        # Naming an array by its content stores once what the targets' models share.
        content = f"{array.dtype.str}{array.shape}".encode() + array.tobytes()
        arrays[name := f"{hashlib.sha256(content).hexdigest()[:32]}.npy"] = array
        return name

    document = {
        "format": FORMAT,
        "version": VERSION,
        "skptg": model.skptg_version_,
        "model": encode(_with_plain_parameters(model), store),
    }
    with (
        whole_file(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, True, 1) as file,
    ):
        with file.open(_DOCUMENT, "w") as entry:
            entry.write(json.dumps(document).encode())
        for name, array in arrays.items():
            with file.open(name, "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def _with_plain_parameters(model: ReadyModel) -> ReadyModel:
    """Return a copy in which the parameters that only `fit` reads are ones that a file can hold."""
    model, featurizer = copy(model), model.featurizer
    if isinstance(model.random_state, np.random.RandomState):
        model.random_state = None
    if type(featurizer) is PeriodicTableFeaturizer:
        # The fitted blocks hold the table's values. As text, it makes a new fit ask for it again.
        is_plain = isinstance(featurizer.table, str) and featurizer.elements is None
        plain = PeriodicTableFeaturizer(**featurizer.get_params(deep=False))
        model.featurizer = plain if is_plain else repr(featurizer)
    return model


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Return whether a file begins as a saved model does, whatever its name or its damage."""
    with open(path, "rb") as file:  # noqa: PTH123
        head = file.read(30 + len(_DOCUMENT))
    # A zip archive begins with a header of 30 bytes, and then the name of its first entry.
    return head.startswith(b"PK") and head.endswith(_DOCUMENT.encode())


def load_model(path: str | os.PathLike[str]) -> Any:
    """Return the regressor or classifier that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    PeriodicTableRegressor or PeriodicTableClassifier
    """
    if not is_model_file(path):
        raise ValueError(
            f"{path} is not a saved skptg model, or is damaged. For a regressor that skptg 0.1.0 "
            "pickled, use skptg.models.from_pickle."
        )
    try:
        with zipfile.ZipFile(path) as file:
            document = _read_document(file)
            if document["version"] <= VERSION:
                model = decode(document["model"], lambda name: _read_array(file, name))
                model._check_loaded()
                return model
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged, or is not a saved skptg model: {error!r}") from None
    raise ValueError(
        f"{path} has format version {document['version']}, and this skptg reads up to {VERSION}. "
        "A newer release saved it: upgrade skptg."
    )


def _read_document(file: zipfile.ZipFile) -> dict[str, Any]:
    size = sum(entry.file_size for entry in file.infolist())
    if size > _MOST_BYTES or file.getinfo(_DOCUMENT).file_size > _MOST_DOCUMENT_BYTES:
        raise ValueError("it unpacks to more than a model can: 4 GB, of which 256 MB are text")
    document = json.loads(file.read(_DOCUMENT))
    if document["format"] != FORMAT:
        raise ValueError(f'it lacks the mark "format": "{FORMAT}"')
    return document


def _read_array(file: zipfile.ZipFile, name: str) -> np.ndarray:
    with file.open(name) as entry:
        array = np.lib.format.read_array(entry, allow_pickle=False)
        entry.read()  # The checksum is tested at the end of an entry.
    return array
