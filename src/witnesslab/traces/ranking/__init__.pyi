from .features import Feature as Feature
from .ranker import NO_ERROR as NO_ERROR
from .ranker import Prediction as Prediction
from .ranker import Ranker as Ranker
from .rules import ScoringRules as ScoringRules
