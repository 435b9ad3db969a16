"""The libraries that a build rests on."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from risktag.errors import RisktagError

RECORDED = "risktag gensim nltk numpy onnxruntime pycountry scikit-learn scipy tokenizers wordfreq".split()  # noqa: SIM905


def import_gensim() -> Any:
    """gensim has no wheel for the newest Pythons, so the default method does without it."""
    try:
        import gensim
    except ImportError:
        raise RisktagError(
            "The paper's method, word vectors and library_stop_words need gensim, which is not installed for Python"
            f" {platform.python_version()}. Use the default method, or Python 3.11 to 3.13."
        ) from None
    return gensim


def library_versions() -> dict[str, str]:
    versions = {}
    for library in RECORDED:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
