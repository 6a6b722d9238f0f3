"""Blocks that share a host share its overhead, so they say less than as many on separate hosts."""

import numpy as np
from numpy.typing import NDArray

from tare.analysis.intervals import Estimate, Floats, mean_of

Hosts = NDArray[np.intp]


def mean_over_hosts(values: Floats, hosts: Hosts) -> Estimate:
    """One sample's mean, with the standard error of a one-way random-effects model.

    Where the hosts differ no more than the blocks of one host do, it is the plain estimate.
    """
    plain = mean_of(values[None, :])
    _, host_of, counts = np.unique(hosts, return_inverse=True, return_counts=True)
    n, n_hosts = len(values), len(counts)
    if not 1 < n_hosts < n or plain.se[0] == 0:
        return plain
    means = np.bincount(host_of, values) / counts
    between = counts @ (means - plain.mean[0]) ** 2 / (n_hosts - 1)
    within = np.sum((values - means[host_of]) ** 2) / (n - n_hosts)
    if between <= within:
        return plain
    concentration = np.sum((counts / n) ** 2)
    of_hosts = (between - within) * (n_hosts - 1) / n * concentration / (1 - concentration)
    variance, df = of_hosts + within / n, n_hosts - 1.0
    if n_hosts == 2:
        # With one degree of freedom, chance alone would void a third of all two-host results.
        df = variance**2 / (of_hosts**2 + (within / n) ** 2 / (n - n_hosts))
    return Estimate(plain.mean, np.sqrt([variance]), np.array([df]))
