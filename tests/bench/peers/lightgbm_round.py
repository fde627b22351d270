"""polars and one round of LightGBM: lightgbm_round.py DATA.csv"""

import os
import sys

# LightGBM imports these if it finds them, which takes a second, and none is used here.
sys.modules.update(dict.fromkeys(["pandas", "sklearn", "pyarrow", "matplotlib", "dask"]))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import lightgbm  # noqa: E402
import polars as pl  # noqa: E402

kinds = pl.scan_csv(sys.argv[1]).collect_schema()
table = pl.read_csv(sys.argv[1], schema={n: pl.Float32 if k.is_numeric() else pl.Categorical for n, k in kinds.items()})
texts = [at for at, kind in enumerate(table.dtypes[:-1]) if kind == pl.Categorical]
table = table.select(pl.all().to_physical().cast(pl.Float32))
codes = table[:, -1].unique().sort().to_numpy().searchsorted(table[:, -1].to_numpy())
data = lightgbm.Dataset(table[:, :-1].to_numpy(), codes, categorical_feature=texts)
settings = {"objective": "multiclass", "num_class": codes.max() + 1, "verbose": -1, "force_col_wise": True}
lightgbm.train(settings, data, 1).save_model("model.txt")
