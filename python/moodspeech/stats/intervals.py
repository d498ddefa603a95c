"""95 % intervals for AUCs."""

import math

from scipy import optimize, special

Z = float(special.ndtri(0.975))


def t_interval(mean: float, sd: float, count: int) -> tuple[float, float]:
    """Student's interval for the mean of `count` participants' AUCs, cut to 0 to 1. NaN for fewer than two."""
    if count < 2:
        return math.nan, math.nan
    margin = float(special.stdtrit(count - 1, 0.975)) * sd / math.sqrt(count)
    return max(mean - margin, 0.0), min(mean + margin, 1.0)


def auc_interval(auc: float, positives: int, negatives: int) -> tuple[float, float]:
    """A score interval for one AUC: every true value from which `auc` is within 1.96 standard errors.

    The variance is taken at the true value (Hanley and McNeil's, made symmetric in the classes), so a perfect
    AUC from a handful of cases still gets a wide interval.
    """
    others = (positives + negatives) / 2 - 1

    def excess(true: float, seen: float) -> float:
        inflation = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
        return seen - true - Z * math.sqrt(true * (1 - true) * inflation / (positives * negatives))

    def lower(seen: float) -> float:
        # The variance vanishes at 1, which would be a false root.
        return float(optimize.brentq(excess, 0.0, min(seen, 1 - 1e-9), args=(seen,))) if seen > 0 else 0.0

    return lower(auc), 1 - lower(1 - auc)
