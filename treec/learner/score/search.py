"""Choose a score's rules, a round of candidates at a time."""

import math
from itertools import chain, islice

import numpy as np

from treec.learner.score import constants
from treec.learner.score.candidates import Scan, nudged, tree_paths
from treec.learner.score.kept import with_kept_refitted
from treec.learner.score.losses import Loss, fit_points, without_rules
from treec.learner.score.selection import Quadratic, stepwise
from treec.learner.score.terms import Conjunction, ScoreTerms
from treec.table.columns import Array


class ScoreSearch:
    """No rule adds to fewer than `least_rows` of the whole table, or to all but so few. Its `columns` may be more."""

    def __init__(
        self, terms: ScoreTerms, loss: Loss, kept: Array, columns: int, least_rows: float, most_rules: float
    ) -> None:
        self._kept, self._columns = kept, columns
        self._terms, self._loss, self._least_rows, self._most_rules = terms, loss, least_rows, most_rules
        stands_for = terms.binned.examples.stands_for
        self._copies = np.ones(len(loss.targets)) if stands_for is None else stands_for
        self._random = np.random.default_rng(0)
        self.rules: list[Conjunction] = []
        self.solution = without_rules(loss)

    @property
    def price(self) -> float:
        """The deviance that a condition must gain to be worth reading."""
        length = sum(map(len, self.rules)) + constants.FREE_LENGTH
        price = self._loss.length_penalty * self._loss.null_deviance / length
        return min(price, constants.DECISIVE_SHARE * self.solution.deviance)

    def improve(self) -> bool:
        """One round. Returns whether it changed the rules."""
        design = self._design(self.rules)
        self._loss, self.solution = with_kept_refitted(self._loss, self._kept, design, self.solution)
        loss = self._loss
        dispersion, ridge = loss.dispersion(self.solution.scores), loss.ridge(self.solution)
        self.solution = before = fit_points(loss, design, self.solution.points, ridge)
        pool = self._pool(design, dispersion, ridge)
        model, chosen = self._model(pool, dispersion, ridge), list(range(len(design)))
        steps = stepwise(model, chosen, self._most_rules, constants.LEAST_GAIN * dispersion)
        moves = list(islice(steps, constants.FIRST_MOVES + constants.MOVES_PER_RULE * len(self.rules)))
        while moves:  # the model is exact only near the present points, so its later moves may be wrong
            moved, points = moves[-1]
            rules = [pool[at - 1] for at in moved[1:]]
            after = fit_points(loss, self._design(rules), points, ridge)
            gain = before.deviance + model.costs[chosen].sum() - after.deviance - model.costs[moved].sum()
            if gain > 0 and (after.points * model.signs[moved] >= 0).all():
                self.rules, self.solution = rules, after
                return True
            moves = moves[: len(moves) // 2]
        return False

    def _pool(self, design: Array, dispersion: float, ridge: float) -> list[Conjunction]:
        """The chosen rules, and then the candidates."""
        terms, rules = self._terms, self.rules
        residuals, curvatures = self._loss.slopes(self.solution.scores)
        scan = Scan(terms, residuals, curvatures, ridge, dispersion)
        ranked = scan.alone(rules, np.linalg.inv((design * curvatures) @ design.T + ridge * np.eye(len(design))))
        for rule, points in zip(rules, self.solution.points[1:], strict=True):
            ranked += scan.exchanged(rule, points)
            ranked += scan.extended(rule) if len(rule) < constants.MOST_CONDITIONS else []
        scanned = (terms.rule(candidate) for _, candidate in sorted(ranked, key=lambda each: -each[0]))
        best = list(dict.fromkeys(filter(None, scanned)))[: constants.POOL]
        others = map(terms.rule, chain(nudged(terms, rules), tree_paths(terms, residuals, self._random)))
        return list(dict.fromkeys([*rules, *best, *filter(None, others)]))

    def _model(self, pool: list[Conjunction], dispersion: float, ridge: float) -> Quadratic:
        residuals, curvatures = self._loss.slopes(self.solution.scores)
        columns = np.array([residuals, self._copies, np.ones(len(residuals))], np.float32).T
        design, roots = self._design(pool), np.sqrt(curvatures).astype(np.float32)
        sums, gram = np.zeros((len(design), 3)), np.zeros((len(design), len(design)))
        for at in range(0, len(residuals), constants.BLOCK_ROWS):
            rows = design[:, (block := slice(at, at + constants.BLOCK_ROWS))].astype(np.float32)
            sums += rows @ columns[block]
            rows *= roots[block]
            gram += rows @ rows.T
        slopes = sums[:, 0] + self.solution.points @ gram[: len(self.rules) + 1]
        ridges = np.maximum(ridge, constants.SINGLE_PRECISION * np.diag(gram))
        ridges[0] = constants.SLIGHT * ridge
        is_allowed = (np.minimum(sums, sums[0] - sums)[1:, 1:] >= (self._least_rows, constants.LEAST_ROWS)).all(axis=1)
        costs = np.where(is_allowed, [self._cost(rule, dispersion) for rule in pool], np.inf)
        return Quadratic(
            gram + np.diag(ridges), slopes, np.append(0, costs), np.array([0, *map(self._terms.sign_of, pool)])
        )

    def _design(self, rules: list[Conjunction]) -> Array:
        return np.array([self._terms.rows(rule) for rule in ((), *rules)])

    def _cost(self, rule: Conjunction, dispersion: float) -> float:
        chance = sum(term.chance for term in rule) + constants.CHANCE_OF_JOINING * (len(rule) - 1)
        # The first rule is the best of all columns, and the k-th only the k-th best (Foster and Stine's penalty).
        chance += constants.CHANCE_OF_COLUMNS * math.log(max(self._columns / (len(self.rules) + 1), 1))
        return max(dispersion * chance, self.price * sum(term.length for term in rule))
