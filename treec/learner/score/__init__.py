"""A score: a short sum of rules that ranks an event, or estimates a number, about as well as boosting does.

**Objective.** Every rule that holds adds its *points* to a base. The sum is the log odds of the event, or the number
itself, and its *deviance* says how badly it fits (`losses`). A ridge holds points back, most where the data is noisy.
A rule must gain its *cost*: the greater of what the best of its kind gains by chance, and a price for each condition
that a reader has to read (`terms`). That price falls as the score grows, since a twentieth condition is felt less than
a fifth. So chance limits a score on a small table, and length on a large one, and no rows need to be held out.

**One question.** Given the chosen rules, each row has a *residual* and a *curvature*. Their sums over a candidate's
rows, and over those that it shares with each other rule, say what it would gain if all points were fitted again: this
is Rao's score test. One matrix product answers it for a whole pool of candidates.

**Search.** A round fills the pool with the paths of a few small information-gain trees, grown on the residuals, and
with the best terms to add to each rule or to swap into it (`candidates`). It then adds, drops and exchanges rules while
that pays (`selection`), and fits the points by Newton's method. Rounds go on until one gains nothing (`search`).

**Reasons.** No rule takes points away, so each names something that counts against a row, and the base is the least
score. That costs nothing in accuracy or length. It also makes a missing value get a rule of its own where it matters,
since it fails every bound. And a score is monotone in a column if its rules bound that column from one side only.

**Scale.** The search sees a small table whole, or else a weighted sample, in bins. Thresholds and points are then fixed
on many more rows (`learn`), made round, and put in the order in which they read best (`scorecard`).

**Cost.** Work is counted in rounds and never by the clock, and rows are ordered by a hash of their contents. So a table
always gives the same score, whatever the order of its rows and columns.
"""
