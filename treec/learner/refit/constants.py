"""Every number that steers a refit, with its reason. Those called tuned were chosen on the benchmark."""

# What an edit costs, in chi-square, beside twice the log of the number of places where one could be made
DROP = 3.5  # the least, so that a rule goes rather than stay with no points, or with the outcome that follows it
RESULT = 5.0  # a little over the usual bar for one test
THRESHOLD = VALUE = 5.0  # no more, though each is the best of several, since those are much alike
CONDITION = 8.0  # tuned; each that is added was picked from all columns and their values
FURTHER_VALUE = 2.0  # in the list of such a condition; each was picked for what it shows in these rows
UPKEEP = 6.0  # what a changed condition, or its rule, must be worth in order to stay; less than any costs to make
REFINEMENT = 1.0  # all that it costs to change again what has been changed; a standard error
SLIGHT_SHARE = 5e-5  # or this share of a score's deviance, if more; else the rounds would grow with the rows

MANY_ROWS = 1 / 3  # an edit that moves this share of the rows costs double
SCORE_DOUBT = 1.4  # tuned; times a score's costs, since its old points have a sampling error of their own
LEAST_DISPERSION = 1e-24  # far under that of any number that a score can hold
NO_WEIGHT = 1e-9  # of a total; less is what rounding leaves when all its parts are taken away
RIDGE = 0.25  # keeps points finite where every row is an event: a spread of 2 in log odds

NEAR = 0.05  # two thresholds with only this share of the rows between them may be two estimates of one
LIST_SLACK, SCORE_SLACK = 6.0, 2.0  # in chi-square: what a threshold may give up to be rounder
NEAR_VALUES = 2000  # on each side of a threshold's best place; a rounder one is sought among no more
MOST_ERROR = 0.35  # a higher error rate counts as this in a list's slack, which would grow without bound

STILL_GOOD = 0.9  # an edit that keeps this share of its surplus, after another was made, was about something else
MOST_PASSES = 4  # each has new proposals; only a world that has changed throughout needs more than two
MOST_ROUNDS = 150  # in a pass; only a backstop
MOST_ROWS = 200_000  # more would show only changes too small to matter
FEWEST_WRONG = 8  # rows of one answer; fewer could pay for no new rule
