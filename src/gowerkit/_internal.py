"""All that the adapters may use beyond the public names, `typing`, `errors` and `_util`."""

from .analysis.clustering.agglomerative.cutting import checked_merges
from .analysis.clustering.kmedoids import piecewise as piecewise_medoids
from .analysis.clustering.latent import piecewise as piecewise_latent
from .analysis.clustering.result import weights_of
from .analysis.imputation.imputer import Imputer
from .analysis.imputation.settings import Settings
from .analysis.learning.predictor import Predictor
from .analysis.learning.targets import Target
from .analysis.learning.voters import VoteRule
from .analysis.permanova.formula import columns_in, parse_terms
from .analysis.row_weights import read_row_weights, weight_column
from .analysis.weighting import in_lightest
from .columns.choice import SHORTHANDS, declared_kinds
from .engine.jit import on_first_compile
from .engine.scheduler import Scheduler
from .meanings.identifiers import JUDGED_ROWS
from .metric import piecewise as piecewise_metric
from .metric.fitting import job_metric, named_in, with_missing
from .neighbors.result import check_k
from .pairwise import checked_precision
from .table import Table, read_record, read_rows, read_table
from .table.row_labels import read_labels
from .table.table import collect, record_fields
