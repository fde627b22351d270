"""treec as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from treec.api.data import deciding_rules_of
from treec.api.learn import learn
from treec.io.cells import text_of
from treec.io.frames import columns_sheet
from treec.io.sheet import Sheet
from treec.options import ReadingOptions
from treec.rules.spelling import cell_text
from treec.table.columns import Array

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError("treec.sklearn needs scikit-learn; install treec with its extra: treec[sklearn]") from error


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        columns = self._columns(X, reset=True)
        if y is None:
            raise ValueError("RuleClassifier requires y to be passed, but the target y is None")
        target = str(getattr(y, "name", None) or "target")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(next(iter(columns.values())), y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)

        while target in columns:
            target += "_"
        # The classes are known, so nothing about them is left for the reader to infer or merge.
        kind = {"b": "boolean", "i": "integer", "u": "integer", "f": "number"}.get(self.classes_.dtype.kind, "text")
        sheet = columns_sheet({**columns, target: y})
        self.rules_ = learn(sheet, target, type={target: kind}, **self.get_params())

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
        check_is_fitted(self)
        sheet: Sheet = columns_sheet(self._columns(X, reset=False))
        return deciding_rules_of(self.rules_.ast, sheet, ReadingOptions())

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        """A frame keeps the types of its columns, which one array would lose."""
        is_frame = hasattr(X, "columns")
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False)
        if is_frame and 0 in X.shape:
            raise ValueError(f"RuleClassifier needs at least one row and one column, and X has the shape {X.shape}")
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return dict(zip(names, (X[name] for name in X.columns) if is_frame else X.T, strict=True))
