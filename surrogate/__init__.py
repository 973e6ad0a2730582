"""Networks, optimisers, scaling, metrics and saved models."""

from .network.emulator import emulate
from .network.evaluation import Evaluation, evaluate
from .network.export import export_onnx
from .network.forward import ForwardNetwork
from .network.forward_training import train_forward
from .network.inverse import Network
from .network.loading import load_network
from .network.training import train
from .optimisers import Adam, GradientDescent, Jellyfish, LevenbergMarquardt

__all__ = [
    "Adam",
    "Evaluation",
    "ForwardNetwork",
    "GradientDescent",
    "Jellyfish",
    "LevenbergMarquardt",
    "Network",
    "emulate",
    "evaluate",
    "export_onnx",
    "load_network",
    "train",
    "train_forward",
]
