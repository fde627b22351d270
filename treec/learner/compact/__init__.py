"""The default method: a short decision list that is about as accurate as any.

**Objective.** A list's *worth* is the utility of its answers (minus their loss) less a *price* for each condition. At
a price of 3, a rule of two conditions stays only if it mends more than six rows. Columns are binned, so a *term* is a
mask over one column's bins, and a rule is a conjunction of terms with a class (`terms`).

**One question.** A rule matters only on the rows that no earlier rule decides, and there each row has a *gain*: its
utility under this rule, less that under the later ones. One histogram of those gains, by bin, gives the worth of every
term that could be added to the rule or swapped into it, on every column (`term_scorer`, `refiner`).

**Chance.** Three things keep a list from fitting accidents. The price follows from the rows, the list's length and its
loss (`pricing`), or is next to nothing for an exact fit (`exact`). A term costs more on a column that says no more than
the best of as many random tests would (`evidence`). And in a small table, a row counts for less if its neighbours
contradict it (`forest`).

**Search.** The path to each node of a few small trees is a candidate rule (`candidates`). Hill climbing inserts them
where they gain most, reorders the rules and refines each (`search`), and is repeated with trees that look at the rows
still wrong (`passes`). Iterated local search then perturbs the list and climbs again (`exploring`); its widest move
writes the same answers as another list (`rebuilding`). All of it keeps to the user's `demands`.

**Scale.** The search sees a *window*: a small table whole, or else a weighted sample. The rows that the list so far
gets wrong have more room in it, and the first list is a draft from a few rows (`windowing`). Thresholds are then fixed
and rounded on all rows (`settle`). Last, the list is made to read well (`tidying`).

**Cost.** Work is counted in steps and never by the clock, and rows are ordered by a hash of their contents. So a table
always gives the same list, whatever the order of its rows and columns.
"""
