"""From weighted examples to a decision list: by `id3`, or by the `compact` search. Both use `binning` and `grower`."""
