"""Every Python process that CI starts runs this first."""

import gc

# At the default thresholds, full collections take about a seventh of the time that importing torch and RLlib does.
gc.set_threshold(2000, 10, 100)
