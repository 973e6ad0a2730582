"""Which source files have a part in a database's numbers."""

from ..model.model import Model
from ..storage.fingerprints import code_fingerprint

_CODE = (
    "fem/**/*.py",
    "datasets/model/*.py",
    "datasets/solvers/**/*.py",
    "datasets/synthetic/sampling.py",
    "datasets/synthetic/workers.py",
)
# Exceptions are listed, so that a new module counts until someone says otherwise.
_NO_PART = (
    # What reads a model file leaves its outcome in the model, which has its own fingerprint.
    "datasets/model/grammar.py",
    "datasets/solvers/loading.py",
    "datasets/solvers/*/*file.py",
    # These serve surveys and their results.
    "datasets/model/columns.py",
    "datasets/model/design.py",
    "datasets/model/notices.py",
    "datasets/model/places.py",
    "datasets/model/survey.py",
)
_FAMILIES = {
    "layered": ("fem/layered/*.py", "datasets/solvers/layered/*.py"),
    "axisymmetric": ("fem/axisymmetric/*.py", "datasets/solvers/axisymmetric/*.py"),
    "slab": ("fem/slab/*.py", "datasets/solvers/slab/*.py"),
}


def sampling_code(model: Model) -> str:
    """A fingerprint of the code that draws samples of `model` and solves them."""
    unused = _NO_PART
    if own := _FAMILIES.keys() & type(model.solver).__module__.split("."):
        if "axisymmetric" in own:  # which corrects a layered solver's answer
            own.add("layered")
        unused += tuple(path for name in sorted(_FAMILIES.keys() - own) for path in _FAMILIES[name])
    return code_fingerprint(*_CODE, without=unused)
