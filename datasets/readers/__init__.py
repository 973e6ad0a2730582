"""Field files of every supported format, read into one `Survey`.

`reading` has the steps in order. `formats` hands a file to `machines`, `tables` or `fbg`, which
share `cells` and know nothing of each other. The first two give a `Recording` of typed `channels`,
which `settling` checks and converts to SI. `joining` makes one survey of several.
"""

from .options import ReadOptions
from .reading import bare_survey, read_measurements, read_samples

__all__ = ["ReadOptions", "bare_survey", "read_measurements", "read_samples"]
