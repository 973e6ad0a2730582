"""Networks of a model: training, using, judging and storing them."""
