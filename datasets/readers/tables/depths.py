"""Radar's depths to each interface, as the thicknesses between them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..channels import Channel, Role
from .layers import layer_number

# Depths are to the undersides of layers if they grow downward in this share of the rows.
_IN_ORDER = 0.95


def with_thicknesses(channels: list[Channel], depths: set[str]) -> list[Channel]:
    """The `channels`, in which those named in `depths` have the depth above them taken off.

    One that does not lie below a depth of the layer above is ambiguous, and is left unread.
    """
    by_number = {layer_number(each.layer_key): each for each in channels if each.layer_key}

    def converted(channel: Channel) -> Channel:
        number = layer_number(channel.layer_key)
        if channel.name not in depths or number is None or number == 1:
            return channel
        unread = replace(channel, role=Role.OTHER)
        above = by_number.get(number - 1)
        if not (above and above.unit and channel.unit) or (number > 2 and above.name not in depths):
            return unread
        top = channel.unit.from_si(above.unit.to_si(above.numbers()[0]))
        bottom, unreadable = channel.numbers()
        thickness = np.round(bottom - top, 9)
        if (thickness >= 0).sum() < _IN_ORDER * np.isfinite(thickness).sum():
            return unread
        values = pd.Series(thickness, channel.values.index)
        if unreadable.any():
            values = values.astype(object).mask(unreadable, channel.values)
        return replace(channel, values=values, origin=f"{channel.origin} less {above.name}")

    return [converted(each) if each.role is Role.THICKNESS else each for each in channels]
