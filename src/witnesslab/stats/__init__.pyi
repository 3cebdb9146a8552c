from .rates import Rate as Rate
from .rates import cluster_interval as cluster_interval
from .rates import cluster_rate as cluster_rate
