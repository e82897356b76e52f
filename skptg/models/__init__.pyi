from .knn.classifier import KNNElementClassifier as KNNElementClassifier
from .knn.report import KNNReport as KNNReport
from .knn.report import knn_report as knn_report
from .regressor.estimator import PeriodicTableRegressor as PeriodicTableRegressor
from .regressor.estimator import UnseenElementWarning as UnseenElementWarning
