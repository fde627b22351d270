"""Every number that steers the learner, with its reason. Those called tuned were chosen on the benchmark's tables."""

# Rounding error must never decide anything.
TIE = 1e-10  # information gains this close are tied, and the first column wins
SAME_WORTH = 1e-9  # terms or lists this close in worth are tied
SLIGHT = 1e-7  # a smaller gain is no improvement, so every climb ends

# Binning
BINS = 64  # enough to place a threshold roughly; it is fixed on all rows afterwards
TEXTS_PER_BIN = 4  # texts cannot be merged as neighbouring numbers can, so a text column keeps more values
FEW_CLASSES = 8  # so few have several quantiles each; among more, bins must follow the boundaries between them
MOST_CODES = 15  # a column of more whole numbers is a measure, on which `is` would be nonsense
ROWS_PER_CODE = 10  # and so is one whose numbers seldom repeat

# Growing trees
SPARSE_NODE = 8  # with this many bins for each cell, sorting the cells beats marking the bins
BATCH_CELLS = 50_000  # small nodes are split together, as far as their cells stay in the processor's cache
LEAST_BITS = 4  # in split penalties: a node with less to explain seldom pays for a split

# Sampling
WINDOW_ROWS = 40_000  # shows any rule of a thousandth of the rows; rarer ones are left to the next window
DRAFT_ROWS = 6000  # enough to show the broad rules, and sooner than a whole window
DRAFTED_ROWS = 18_000  # a table of no more rows would gain no time by a draft
DRAFT_SPLITS = 10  # of a tree, for each class: the deeper ones give narrow rules, which a draft would not pay for
DRAFT_MARKUP = 3  # on its price: a long draft would make the conditions that follow cheap
EXACT_ROWS = 20_000  # an exact fit starts with fewer, since its window only grows
NOISY_SHARE = 0.05  # with more of the other rows wrong, each rule that is added spoils others, so that window doubles
WINDOW_COLUMNS = 64  # a step's time grows with the columns, and a short list uses far fewer
MOST_WINDOWS = 4  # each costs a search and a pass over the table, and later ones seldom gain
PLENTY_WRONG = 500  # a window with this many wrong rows has seen what there is to see of them
WINDOW_PRICE = 0.1  # of the root of the loss: what each condition that a later window adds must mend
RANKING_ROWS, RANKING_BINS = 4000, 16  # columns need only be ranked roughly
RARE_STRATUM = 200  # rows; a smaller stratum is not thinned for ranking, and quantiles are too coarse for it

# Passes over a window
PASS_ROWS = 8000  # beyond two passes, one more for so many rows: a long list needs them, and only many rows show one
PASS_GAIN = 0.5  # of the root of the loss; a pass that mends less has found no more than chance would
TWINS = 0.98  # the squared rank correlation above which one column may well do for another

# Smoothing
SMOOTHING, SMOOTHED_ROWS = 0.45, 15_000  # tuned; under a half, so a row's own class stays its best; and none from here
FOREST_FOLDS, MOST_VOTES, FOREST_ROWS = 3, 64, 70_000  # a vote takes a tree for each fold; all votes take so many rows
FOREST_DEPTH, FOREST_TRIES = 16, 16  # more predict no better; the tries of a node must fill whole words of 8 bytes
FOREST_NODE_ROWS = 64  # enough to choose among so few splits, and few enough to count in a byte
LEAST_ODDS = 0.1  # of a split being tried on a column in doubt, which may yet matter beside others

# Candidates
TREES, ERROR_TREES, EXACT_TREES = 4, 2, 7  # tuned; the last two look for the rows that an earlier list gets wrong
TREE_ROWS, TREE_SPLITS = 4000, 100  # a candidate need only be near a good rule, since it is refined on all rows
ERROR_ROWS = 16_000  # a rule of a thousandth of the rows stands out from noise among so many, half of them wrong
SPLIT_PENALTY = 1.0  # minimum description length: a split must gain the bits that it takes to name it
WRONG_COPIES, RARE_COPIES = 3, 10  # resampling a wrong or a rare row more often only fits its accidents

# What a term costs, in conditions
LONGEST_LIST = 12  # a reader does not take in more values
VALUE_COST, FEW_VALUES = 0.25, 16  # each further value; as much again whenever the values to pick from double
SURCHARGE = 0.4 / 6  # for each doubling of a column's cuts or values, which are chances to fit noise
NEUTRAL_CHOICES = 8  # a column with so many pays no surcharge
DOUBT_COST = 3  # tuned; for a column that says nothing on its own
SURE_BITS, DOUBTFUL_BITS = 5, 3  # a random column seldom shows this evidence; and doubt is full at so many bits less
OTHERWISE_COST, COLUMN_COST = 0.5, 0.5  # for a rarer class as `otherwise`, and for each column: enough to break ties
PROHIBITIVE = 1e6  # finite, so that the search can still tell that shortening a list helps

# The price of a condition
PRICE = 0.16  # tuned; of the root of the rows for each condition
CLEAN_PRICE = 0.7  # of the root of the loss: on clean data there is little chance to guard against
LEAST_PRICE = 0.6  # tuned; about one smoothed row
NOISY_PRICE, NOISY_ROWS = 0.28, 1000  # tuned; of the noise squared and the root of the rows, or of so many
FIRST_PRICE, PRICE_STEP, DESCENT_ROUNDS = 2, 0.6, 2  # the descent need only bring the broad rules in first
LEAST_DISCOUNT = 0.5  # a sample stands for rows that will judge its rules again, so it may let more in
LOSS_FLOOR = 10  # added under a root, so that conditions are not free on clean data
LENGTH_PENALTY = 0.011  # tuned: the share of the rows that intervals must gain in order to be e times as long
CLASS_SHARE, CLASS_ROWS = 1 / 20, 10  # a condition never costs more of its class, or noise would price out a rare one
EXACT_PRICE = 1e-5  # no number of conditions outweighs one row
EXACT_PRICES, EXACT_ROUNDS = (8, 2, 0.5), 4  # an exact fit finds the broad rules first, and then the exceptions

# The search; all tuned
EFFORT, STEP_CELLS = 400, 40_000  # for exploring, in steps of this many cells: a twentieth of a second
EFFORT_ROWS = 4000  # with more rows, which make each step dearer, the effort grows as their root
RULE_CELLS, MOVE_CELLS, CLASS_CELLS = 4000, 8000, 10_000  # NumPy's overhead, to try a rule, move one, or rank a class's
MANY_BINS = 2500  # with so many empty ones, leaving them out is quicker than scoring them
MOST_ROUNDS = 100  # only a backstop: a climb ends when it stops gaining
SHORTLIST, SHORTLIST_CLASSES, FAILURES = 100, 8, 2  # a round tries the best candidates, and ends when they stop paying
RULELESS = 4  # classes with no rule that a round tries besides; it is seldom more that are overlooked
CANDIDATE_COST = 0.6  # the share of a path that is charged, since earlier rules usually make the rest needless
STALE_GAIN = 0.7  # a candidate left with less of its promised gain was overtaken by a rule just inserted
SAME_ROWS = 0.6  # a candidate that shares more of its rows with failed ones would fail too
WIDENINGS = 8  # candidates under the least size that a round tries to widen; most of them are too small to pay
NEGATED_RULES = 32  # the most rules that negation may add to a list; the smaller ones would not pay
STRICTER = 1.5  # times the least size of a rule, for a second start: far enough to give other rules
PATIENCE = 8  # fruitless perturbations in a row, once any has paid; until then, one of each kind
PRICE_FACTORS, EXACT_DETOURS = (0.3, 0.7), (0.3, 2)  # a climb at another price leaves a local optimum
DROP_SHARE, DROP_RULES, RULES_PER_DROP = 0.2, 1.5, 6  # enough to leave an optimum, and little enough to climb back

# Rebuilding
REBUILDING_CELLS, REBUILDING_STEPS = 40_000, 1500  # for each row: products allowed, and the cells that they count as
REBUILDING_GAIN = 0.8  # in conditions; what a list must have gained to be rebuilt again
SAME_TEST, SHARING_LOSS = 0.03, 1.5  # tests this near in their rows become one, if each use loses under so many prices
REBUILT_CONDITIONS = 200  # a longer list leaves no room for a beam, so its tests are not worth sharing
ANSWER_CELLS = 50  # NumPy's overhead for each answer, in cases
NARROW_BEAM, WIDE_BEAM = 8, 12  # more rules are tried if the beam can stay wider than the first
BEAM_ROWS = 1000  # for each prefix in the beam: a small table's list seldom has structure to find
CASE_STAKES = (2, 50)  # in conditions; tries range between counting cases alike and counting their rows
STAKE_UNITS = 64  # to a condition
IMPURITY = 0.05  # a rule may take this share of other answers, as two thresholds for one boundary differ a little
HALF_NEEDED = 1.5  # in doublings of the stakes that need it; gradual, so that a step towards dropping a term counts

# Settling
ROUNDING_SLACK = 5  # a threshold may give up a fifth of a condition's price to be rounder
NEAR_ROWS, PLAIN_DEVIATIONS = 10_000, 10  # a threshold that the search chose is not so far out, if they back it
IDLE_MARGIN = 2  # only what fails to pay half its price goes, since the price was set on other rows
SURE_MARKUP = 20  # on the prices of a sample; no part pays half of that by chance
THIN_SIDE = 4  # where one side of a gap was sampled this much more thinly, the gap is mostly its unseen rows
