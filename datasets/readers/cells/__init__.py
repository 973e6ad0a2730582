"""From bytes to cells, numbers and frames, before any meaning is given to them."""
