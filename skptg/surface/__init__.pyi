from .design import SurfaceDesign as SurfaceDesign
from .design import design_surface as design_surface
from .rules import one_parameter_rules as one_parameter_rules
from .simulation import simulate as simulate
from .surrogate import SurfaceSurrogate as SurfaceSurrogate
