"""Where the class changes along one number: Fayyad and Irani's entropy discretisation, with its MDL stopping rule."""

import math

import numpy as np

from treec.learner import constants
from treec.learner.objectives import x_log_x
from treec.table.columns import Array


def class_boundaries(values: Array, labels: Array) -> Array:
    """The positions in sorted values that part the classes. Among few classes, only a perfect parting is looked for."""
    may_cut, labels = values[1:] != values[:-1], labels.astype(np.uint16)
    classes, changes = np.count_nonzero(np.bincount(labels)), np.flatnonzero(labels[1:] != labels[:-1])
    if len(changes) < classes and may_cut[changes].all():
        return changes + 1  # each class is one interval, so even that of a single row is no accident
    if classes <= constants.FEW_CLASSES:
        return changes[:0]
    boundaries, pending = [], [(0, len(values))]
    for begin, end in pending:  # grows as it goes
        if cut := best_cut(labels[begin:end], may_cut[begin : end - 1]):
            boundaries.append(begin + cut)
            pending += [(begin, begin + cut), (begin + cut, end)]
    return np.sort(np.array(boundaries, np.intp))


def best_cut(labels: Array, may_cut: Array) -> int | None:
    """How many rows lie below the cut that gains most, if it gains the bits that it takes to describe."""
    if not may_cut.any() or (labels == labels[0]).all():
        return None
    below, above = _running_information(labels), _running_information(labels[::-1])[::-1]
    left = np.where(may_cut, below[:-1] + above[1:], np.inf)
    cut = int(left.argmin()) + 1
    parts = ((labels, below[-1]), (labels[:cut], below[cut - 1]), (labels[cut:], above[cut]))
    whole, lower, upper = (np.count_nonzero(np.bincount(part)) * bits / len(part) for part, bits in parts)
    classes = int(np.count_nonzero(np.bincount(labels)))
    description = math.log2(len(labels) - 1) + math.log2(3**classes - 2) - whole + lower + upper
    return cut if below[-1] - left[cut - 1] > description else None


def _running_information(labels: Array) -> Array:
    """The information of each prefix, in time that does not grow with the number of classes."""
    counts, earlier = np.bincount(labels), np.empty(len(labels), np.intp)
    earlier[np.argsort(labels, kind="stable")] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    bits = x_log_x(np.arange(len(labels) + 1))
    running: Array = bits[1:] - np.cumsum(np.diff(bits)[earlier])
    return running
