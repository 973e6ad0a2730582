"""Users' own tables: the only place where a column's meaning is guessed from its heading."""

from .columns import names_a_survey, recording_of, renamed
from .cores import add_thickness
from .histories import drops_of_traces, holds_traces

__all__ = [
    "add_thickness",
    "drops_of_traces",
    "holds_traces",
    "names_a_survey",
    "recording_of",
    "renamed",
]
