"""From a `Recording` to a `Survey`: units and offsets are settled, and checked for plausibility."""

from .steps import settle, unsettled

__all__ = ["settle", "unsettled"]
