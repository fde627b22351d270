"""From a dataset and options to learned rules."""
