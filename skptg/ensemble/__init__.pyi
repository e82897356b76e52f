from .combiners import RULES as RULES
from .learners.boosting import BoostedTrees as BoostedTrees
from .learners.forest import Forest as Forest
from .learners.kernels import KernelModels as KernelModels
from .learners.mixture import RuleOfMixtures as RuleOfMixtures
from .learners.pairs import PairNetwork as PairNetwork
from .learners.transfer import TransferForest as TransferForest
from .stacker import Stacker as Stacker
