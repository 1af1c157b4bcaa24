"""Versions that release 0.1.0 registered import this, if this vidcodex is loaded already."""

from vidcodex.utils.parallel import in_order as in_order
