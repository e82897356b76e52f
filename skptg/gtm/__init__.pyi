from .layouts import LAYOUT_NAMES as LAYOUT_NAMES
from .layouts import Layout as Layout
from .transformer import GTMLDLVTransformer as GTMLDLVTransformer
