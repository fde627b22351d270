"""From a dataset and options to learned rules, in stages that are functions on data; `train` runs them in order."""
