from .layouts import Layout as Layout
from .transformer import GTMLDLVTransformer as GTMLDLVTransformer
