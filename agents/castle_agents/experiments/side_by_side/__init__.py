"""Trains several seeds or settings at once, in local processes or as tasks on a Ray cluster."""
