from .splitter import CompositionKFold as CompositionKFold
