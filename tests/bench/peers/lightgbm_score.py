"""polars and 100 rounds of LightGBM, for a number or for the event `yes`: lightgbm_score.py DATA.csv"""

import os
import sys

# LightGBM imports these if it finds them, which takes a second, and none is used here.
sys.modules.update(dict.fromkeys(["pandas", "sklearn", "pyarrow", "matplotlib", "dask"]))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import lightgbm  # noqa: E402
import polars as pl  # noqa: E402

table = pl.read_csv(sys.argv[1])
is_event = table.dtypes[-1] == pl.String
targets = (table[:, -1] == "yes" if is_event else table[:, -1]).to_numpy()
table = table[:, :-1]
texts = [at for at, kind in enumerate(table.dtypes) if kind == pl.String]
table = table.with_columns(pl.col(pl.String).cast(pl.Categorical).to_physical())
data = lightgbm.Dataset(table.cast(pl.Float32).to_numpy(), targets, categorical_feature=texts)
settings = {"objective": "binary" if is_event else "regression", "verbose": -1}
lightgbm.train(settings, data, 100).save_model("model.txt")
