"""The exception that `lime` programs catch."""

from limette.errors import LimetteError


class LimeError(LimetteError):
    """A `mode` that is neither classification nor regression.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.exceptions import LimeError
        >>> from limette.compat.lime_tabular import LimeTabularExplainer
        >>> try:
        ...     LimeTabularExplainer(np.eye(2), "ranking").explain_instance(np.ones(2), np.sum)
        ... except LimeError:
        ...     print("no such mode")
        no such mode
    """
