"""A refit: start from rules that are in use, and change only what new rows clearly call for.

**Edits.** The rules stay as they were written, and an *edit* changes one thing (`edits`): it moves a threshold, in one
rule or in all that share it; adds a value to a list, or takes one out; drops a condition or a rule; or changes an
outcome or some points. It may also add a condition or a rule, and those come from *proposals*: what the ordinary
learner finds in the rows that the rules get wrong.

**Evidence.** An edit is judged on the rows whose answer it changes, by a likelihood ratio, in chi-square
(`objective`). For a list that is McNemar's test of the rows that it mends against those that it spoils. For a score it
is the fall in deviance. It must exceed the edit's *cost*: what the best of so many edits shows by chance, which is more
for one that was picked from more, or that moves many rows. What has been changed already is cheap to refine.

**Search.** The edit with most evidence to spare is made first, so one change in the world is explained by one edit, and
leaves nothing for its imitations. Each *pass* has new proposals and judges all edits once; its later *rounds* judge
only those of the rules where some edit has paid. Edits that later ones have made needless are undone (`search`). The
caller may refuse any edit, as it does one that breaks an assertion.
"""
