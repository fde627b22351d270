"""treec as scikit-learn estimators: a list of rules for classes, and scores for an event and for a number."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from treec.api.data import deciding_rules_of
from treec.api.learn import learn
from treec.errors import TreecError
from treec.evaluate.score_fit import POINTS_PER_LOG_ODDS, rates_of
from treec.io.cells import text_of
from treec.io.frames import columns_sheet
from treec.io.sheet import Sheet
from treec.options import ReadingOptions
from treec.rules.spelling import cell_text
from treec.table.columns import Array

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import _safe_indexing
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError("treec.sklearn needs scikit-learn; install treec with its extra: treec[sklearn]") from error


# Larger whole weights are amounts or survey weights sooner than counts. As repeated rows, they would make noise look
# like evidence, and the search would go on to fit it.
_MOST_REPEATS = 3


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """It takes numbers, text, dates and missing values as they are."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _training_data(self, X: Any, y: Any, dtype: Any = None) -> tuple[dict[str, Any], str, Array]:
        """The columns, and the target's name and values."""
        columns = self._columns(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        target = _unused(str(getattr(y, "name", None) or "target"), columns)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
        check_consistent_length(next(iter(columns.values())), y)
        return columns, target, y

    def _sheet(self, X: Any) -> Sheet:
        check_is_fitted(self)
        return columns_sheet(self._columns(X, reset=False))

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        """A frame keeps the types of its columns, which one array would lose."""
        is_frame = hasattr(X, "columns")
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False)
        if is_frame and 0 in X.shape:
            raise ValueError(f"{type(self).__name__} needs a row and a column, and X has the shape {X.shape}")
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return dict(zip(names, (X[name] for name in X.columns) if is_frame else X.T, strict=True))


class RuleClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A short list of if-then rules. It takes numbers, text, dates and missing values as they are.

    The parameters are those of `treec.learn`. After `fit`, `rules_` holds the `treec.Rules`. `predict_proba` gives the
    classes' shares of the training rows that the deciding rule decided.
    """

    def __init__(
        self,
        method: str = "compact",
        max_rules: int | None = None,
        exact: bool = False,
        balance: bool = False,
        cost: Mapping[tuple[Any, Any], float] | None = None,
    ) -> None:
        self.method = method
        self.max_rules = max_rules
        self.exact = exact
        self.balance = balance
        self.cost = cost

    def fit(self, X: Any, y: Any) -> Self:
        columns, target, y = self._training_data(X, y)
        check_classification_targets(y)
        if self.method == "score":
            raise ValueError("RuleClassifier learns a list of rules; ScoreClassifier learns a score")
        self.classes_, labels = np.unique(y, return_inverse=True)
        sheet = columns_sheet({**columns, target: y})
        self.rules_ = learn(sheet, target, type={target: _type_of(self.classes_)}, **self.get_params())

        deciding, rules = deciding_rules_of(self.rules_.ast, sheet, ReadingOptions()), self.rules_.ast.rules
        index_of = {text_of(label): at for at, label in enumerate(self.classes_.tolist())}
        self._answers = np.array([index_of[cell_text(rule.outcome)] for rule in rules])
        counts = np.zeros((len(rules), len(self.classes_)))
        np.add.at(counts, (deciding, labels), 1)
        # A sliver for the rule's own answer settles ties, and stands in where it decided no row.
        counts[np.arange(len(rules)), self._answers] += 1e-9
        self._shares = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict(self, X: Any) -> Array:
        deciding = self._deciding(X)
        return self.classes_.take(self._answers[deciding])

    def predict_proba(self, X: Any) -> Array:
        deciding = self._deciding(X)
        shares: Array = self._shares[deciding]
        return shares

    def _deciding(self, X: Any) -> Array:
        sheet = self._sheet(X)
        return deciding_rules_of(self.rules_.ast, sheet, ReadingOptions())


class _Score(_Estimator):
    def __init__(
        self,
        max_rules: int | None = None,
        min_rows: int | None = None,
        monotone: Mapping[str, str] | None = None,
        order: Mapping[str, Sequence[str]] | None = None,
        let: Sequence[str] | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.min_rows = min_rows
        self.monotone = monotone
        self.order = order
        self.let = let

    def _learn(self, columns: dict[str, Any], target: str, y: Array, sample_weight: Any, **options: Any) -> None:
        """Whole weights mean repeated rows in scikit-learn, and so they count as evidence, less a common factor."""
        columns, weight = {**columns, target: y}, None
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
            if weights.shape != y.shape or weights.min() < 0 or not weights.any():
                raise ValueError("sample_weight needs a weight of zero or more for each row, and not all zero")
            if (weights % 1).any() or weights.sum() > _MOST_REPEATS * len(y):
                columns[weight := _unused("weight", columns)] = weights
            else:
                repeats = weights.astype(np.intp)
                rows = np.repeat(np.arange(len(y)), repeats // np.gcd.reduce(repeats))
                columns = {name: _safe_indexing(cells, rows) for name, cells in columns.items()}
        self.rules_ = learn(columns_sheet(columns), target, weight=weight, **options, **self.get_params())

    def _scores(self, X: Any) -> Array:
        sheet = self._sheet(X)
        return np.array(self.rules_.predict(sheet), float)


class ScoreClassifier(ClassifierMixin, _Score):  # type: ignore[misc]
    """A scorecard for two classes, whose points are the log odds of the second: 20 more double them.

    The parameters are those of `treec.learn`. After `fit`, `rules_` holds the `treec.Rules`.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        columns, target, y = self._training_data(X, y)
        check_classification_targets(y)
        if (kind := type_of_target(y)) != "binary":
            raise ValueError(f"Only binary classification is supported. The type of the target is {kind}.")
        self.classes_ = np.unique(y)
        try:
            event = text_of(self.classes_.tolist()[-1])
            self._learn(columns, target, y, sample_weight, event=event, type={target: _type_of(self.classes_)})
        except TreecError as error:
            if len(np.unique(y if sample_weight is None else y[np.asarray(sample_weight) > 0])) == 1:
                raise ValueError("ScoreClassifier needs two classes, and only one class has any weight") from error
            raise
        return self

    def decision_function(self, X: Any) -> Array:
        """The log odds of the second class."""
        return self._scores(X) / POINTS_PER_LOG_ODDS

    def predict(self, X: Any) -> Array:
        is_event = self._scores(X) > 0
        return self.classes_.take(is_event)

    def predict_proba(self, X: Any) -> Array:
        scores = self._scores(X)
        return np.column_stack([rates_of(-scores), rates_of(scores)])


class ScoreRegressor(RegressorMixin, _Score):  # type: ignore[misc]
    """A sum of rules, each of which adds a round amount.

    The parameters are those of `treec.learn`. After `fit`, `rules_` holds the `treec.Rules`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        columns, target, y = self._training_data(X, y, float)
        self._learn(columns, target, y, sample_weight, method="score")
        return self

    def predict(self, X: Any) -> Array:
        return self._scores(X)


def _type_of(classes: Array) -> str:
    """The classes are known, so nothing about them is left for the reader to infer or merge."""
    return {"b": "boolean", "i": "integer", "u": "integer", "f": "number"}.get(classes.dtype.kind, "text")


def _unused(name: str, columns: Mapping[str, Any]) -> str:
    while name in columns:
        name += "_"
    return name
