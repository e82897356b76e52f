from .knn import KNNElementClassifier as KNNElementClassifier
from .knn_tables import KNNReport as KNNReport
from .knn_tables import knn_report as knn_report
from .regressor import PeriodicTableRegressor as PeriodicTableRegressor
from .regressor import UnseenElementWarning as UnseenElementWarning
