"""`Lake`: the verbs, for Python and the command line alike."""

from subtype_assets.api.auditing import Auditing
from subtype_assets.api.comparing import Comparing
from subtype_assets.api.exporting import Exporting
from subtype_assets.api.intake import Intake
from subtype_assets.api.models import Models
from subtype_assets.api.planning import Planning
from subtype_assets.api.querying import Querying
from subtype_assets.api.references import References
from subtype_assets.api.repairing import Repairing
from subtype_assets.api.serving import Serving


class Lake(
    Intake,
    References,
    Repairing,
    Serving,
    Querying,
    Comparing,
    Exporting,
    Models,
    Planning,
    Auditing,
):
    """A folder of cohorts, studies and their results.

    Parameters
    ----------
    root
        The folder. Default: the environment variable SUBTYPE_LAKE, or else ./data_lake.

    Examples
    --------
    >>> lake = Lake("data_lake")
    >>> lake.sql("select count(distinct subtype) as subtypes from labels")
       subtypes
    0         2
    """
