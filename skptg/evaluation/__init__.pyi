from .compare import compare_descriptors as compare_descriptors
from .names import DEFAULT_DESCRIPTORS as DEFAULT_DESCRIPTORS
from .names import DESCRIPTOR_NAMES as DESCRIPTOR_NAMES
from .result import Comparison as Comparison
