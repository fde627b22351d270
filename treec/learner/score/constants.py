"""Every number that steers the score learner, with its reason. Those called tuned were chosen on the benchmark."""

SLIGHT = 1e-6  # a share this small is rounding error
SINGLE_PRECISION = 1e-5  # and so is this share of a sum in a pool's matrix

# What a reader takes in
MOST_CONDITIONS, LONGEST_LIST = 3, 8  # in a rule, and values in a list
VALUE_LENGTH = 0.15  # in conditions: each further value of a list
RATE_PENALTY, NUMBER_PENALTY = 0.01, 0.024  # tuned: the share of the deviance that pays for being e times as long
FREE_LENGTH = 5  # conditions added to the length in that, or the first few would be priced out
DECISIVE_SHARE = 0.1  # of the deviance that is left: it always pays for a condition, so an exact formula is found whole

# What a useless condition gains by chance, in chi-square
CHANCE = 2.5  # tuned; a little over the 2 at which a fixed test starts to help on new rows
CHANCE_OF_CUTS = 0.6  # times the log of a column's cuts; independent tests would need 2, but neighbours are much alike
CHANCE_OF_LISTS = 1.0  # times the log of the lists of that length, which are less alike
CHANCE_OF_COLUMNS = 1.5  # times the log of the columns for each rule so far; so pure noise seldom earns a rule
CHANCE_OF_JOINING = 5.0  # tuned: each further condition in a rule was picked from among all columns
LEAST_ROWS = 5  # on either side of a rule; fewer are outliers, and not a pattern

# The ridge, as the spread that points are expected to have
RATE_SPREAD = 0.5  # in log odds: few single conditions more than double the odds
NUMBER_SPREAD = 0.13  # tuned, in standard deviations of the target: several steps follow a slope better than one does
OWN_SPREAD = 0.5  # or this share of the points' own size, if more, so that splitting a strong rule does not pay
FIRST_POINTS = 2.5  # the size assumed before there is any, or on a small table the ridge would hide even a perfect rule

# Fitting points
NEWTON_STEPS = 30  # only a backstop: two or three are usual
SETTLED = 0.01  # in chi-square; the step after one that gains less changes no rounded point
BLOCK_ROWS = 8192  # so many rows of a design stay in the processor's cache

# The search
BINS = 64  # enough to place a threshold roughly; it is fixed afterwards
MOST_ROUNDS = 14  # later rounds only move a threshold here and there
FIRST_MOVES, MOVES_PER_RULE = 3, 2  # in a round: early ones change the residuals so much that candidates go stale
LEAST_GAIN = 0.1  # in chi-square; a move that gains less is not worth another round
TREES, TREE_SPLITS, TREE_ROWS = 3, 7, 4000  # a path need only be near a good rule, since later rounds refine it
POOL = 150  # scanned candidates in a round; more gain nothing
PER_CONTEXT = 3  # columns tried for each place in a rule, so that no one rule's variants fill the pool
KEPT_GAIN = 0.8  # an exchange is ranked by what it gains beyond this share of the best for its place
NUDGES = (1, 3)  # bins by which a bound is moved

# Sampling
SEARCH_ROWS = 30_000  # a rule that pays for its length shows clearly in so many
SEARCH_COLUMNS = 128  # a round's time grows with the columns, and a score uses far fewer
FINAL_ROWS = 200_000  # more would move points by less than they are rounded

# The scorecard
ROUNDING_SLACK = 1.0  # in chi-square: a threshold may move by a standard error to be rounder
ROUNDING_SHARE = 0.05  # or give up this share of a condition's price, if that is more
ROUNDING_ERROR = 0.5  # a number's unit times the root of its rules, over its error: adds under 1% to the variance
DIGITS = 14  # of the 15 that every target sums exactly

# Bands
BAND_CUTS = 400  # places tried for a cut; more would move a band by a fraction of a percent of the rows
LEAST_BAND = 0.25  # of an equal share of the rows; a smaller band's rate would be too uncertain to print
