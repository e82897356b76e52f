from .knn import KNNElementClassifier as KNNElementClassifier
from .regressor import PeriodicTableRegressor as PeriodicTableRegressor
