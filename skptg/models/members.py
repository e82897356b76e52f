"""The members that the ready models choose from."""

from sklearn.base import BaseEstimator

from skptg._support.targets import Task
from skptg.ensemble import BoostedTrees, Forest, KernelModels, Network, RuleOfMixtures

# Up to here a kernel can take every row, and there are too few for a network.
_KERNEL_ROWS = 6000
# Beyond this, the kernel's sample is too small a share to help.
_NETWORK_ALONE = 20_000


def default_members(task: Task = "regression", n_rows: int = 0) -> list[tuple[str, BaseEstimator]]:
    """Return the ready models' members, as a list to extend or cut.

    Parameters
    ----------
    task : {"regression", "classification"}, default="regression"
    n_rows : int, default=0
        The number of training rows. Above 6,000 a network takes the place of the trees on amounts,
        and above 20,000 of the kernels too.

    Returns
    -------
    list of (str, estimator)
    """
    members: dict[str, BaseEstimator] = {"trees": Forest()}
    if n_rows <= _NETWORK_ALONE:
        members["kernels"] = KernelModels(_KERNEL_ROWS)
    if n_rows <= _KERNEL_ROWS:
        members["amount_trees"] = Forest(columns="amounts")
    else:
        members["network"] = Network()
    members["boosting"] = BoostedTrees(loss="huber" if task == "regression" else "log")
    if task == "regression":
        members["mixture"] = RuleOfMixtures()
    return list(members.items())
