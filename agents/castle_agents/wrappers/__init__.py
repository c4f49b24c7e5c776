"""Wrappers that change what a learner is paid, or whom it plays beside."""
