"""Networks, optimisers, scaling, metrics and saved models."""

from .network.evaluation import Evaluation, evaluate
from .network.inverse import Network, load_network
from .network.training import train
from .optimisers import Adam, GradientDescent, Jellyfish, LevenbergMarquardt

__all__ = [
    "Adam",
    "Evaluation",
    "GradientDescent",
    "Jellyfish",
    "LevenbergMarquardt",
    "Network",
    "evaluate",
    "load_network",
    "train",
]
