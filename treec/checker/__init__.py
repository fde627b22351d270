"""Exact answers about rules, over every possible row.

**Cells.** The rules can tell values apart only at the bounds and texts that they mention, so each column falls into a
few cells, such as: missing, below 18, 18 to 65, above 65. All values of a cell behave alike, and a cell that holds no
value (an integer between 30 and 31) does not exist. A *point* picks a cell for each column, and a *region* is a set of
points (`space`).

**One question.** Given a region and a rule list in which some rules are marked as expected, is there a point in the
region whose first matching rule is not an expected one? (`rule_list`.) The list ends in a rule for the gap, which
matches all.

    gap               region: everything              expected: every real rule
    dead rule         region: the rule                expected: the earlier rules           dead if there is no point
    redundant rule    region: the rule, left out      expected: earlier, or same outcome    redundant if there is none
    assertion         region: its test                expected: the outcome that it claims
    diff              region: each old rule           expected: earlier old rules, and new rules of the same outcome

**Cost.** The question is NP-hard, and goes to a SAT solver (`solver`) with a budget. The rest affects speed alone. Sets
of rules are bit masks, so the rules whose boxes meet a region are found at once (`index`), and the others are left out.
A few likely corners are tried first. Most questions have a point for an answer, which a few steps from the last such
point often reach (`local_search`, and `row_search` where axes are computed), and one point answers many of them
(`needed`). That leaves the solver mainly the proofs (`survey`). A condition is judged on just the rows at which it
matters (`shortening`).

**Readable answers.** A point is widened into a box, as far as the finding still holds (`boxes`), so that a gap reads as
a condition and not as a single row. A diff would need many boxes to get round each earlier rule, so it names those
rules as exceptions (`differences`), and leaves out a region that others cover (`cover`). A box with
patterns is told without those that another settles (`patterns`).

**Tied axes.** A comparison of two columns, a pattern and a definition are each one more axis (`subjects`): the sign of
`a - b`, whether `s` starts with "B", the cells of `risk`. The question stays the same, but not every point is now that
of a row. So Z3 takes the SAT solver's place (`smt`), with the same clauses and a `theory` that ties the axes together:

    two columns    rationals in order; a point that needs more doubles than there are is then ruled out (`witness`)
    patterns       which implies or excludes which, two at a time; that is all there is to know of unlisted text
    score          a sum of bounded shares, one for all the rules on one axis
    output         the first formula that holds
    let            only what is true of doubles: when it is missing, its sign, that rounding keeps order (`arithmetic`)

Many prefixes of one column need no axes: they are cells of that column (`affixes`).

Every row is a model of the theory, so to find no point is a proof. Without a `let` the converse holds too.

**Whole rows.** A finding is definite only with a row of inputs that gives its point when every axis is computed from
them (`Space.replay`). To find one, the question is put again, as if arithmetic were exact, and the answer is rounded to
plain doubles. If that fails the finding is "possible", and has no example.

**Many definitions.** Z3 pays for every definition in every question, so where there are dozens a small theory goes
first. For a point, it has every input missing that the question does not turn on, and what holds there holds in the
whole theory. For a row, it gains a rule and its definitions only once that rule has taken a row (`row_search`).

**Two rows, two files.** A monotone claim adds a second copy of its input, and of each definition that depends on it
(`monotone`). `diff` puts the definitions of both files in one space, and shares those that are alike (`alignment`).
"""
