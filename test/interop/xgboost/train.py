"""Trains small models on generated data with the installed XGBoost, and saves them with its own predictions.

usage: python train.py FOLDER [kinds]

It needs scikit-learn and pandas too.

Each NAME.json has a NAME.csv, whose lines are the features of a row and then its margins. The rows include every
threshold of the first tree and the float just below it. With `kinds`, it trains the models that are not plain instead,
and saves them as UBJSON too.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost as xgb

folder = Path(sys.argv[1])
version = ".".join(xgb.__version__.split(".")[:2])
random = np.random.default_rng(1)
features = random.normal(size=(300, 4)).astype(np.float32) * np.float32([1, 1000, 0.001, 3])
signal = features[:, 0] + features[:, 1] / 1000 * np.sign(features[:, 2]) + 0.7


def write(name, model, predict):
    path = folder / f"{name}-{version}.json"
    model.save_model(path)
    tree = json.loads(path.read_text())["learner"]["gradient_booster"]["model"]["trees"][0]
    rows = list(features[:4])
    splits = zip(tree["left_children"], tree["split_indices"], tree["split_conditions"], strict=True)
    for left, feature, threshold in splits:
        for value in (np.float32(threshold), np.nextafter(np.float32(threshold), np.float32("-inf"))):
            if left != -1:
                rows.append(features[len(rows)].copy())
                rows[-1][feature] = value
    margins = predict(np.array(rows)).reshape(len(rows), -1)
    np.savetxt(path.with_suffix(".csv"), np.hstack([rows, margins]), fmt="%.9g", delimiter=",")


def save(name, labels, rounds=3, **parameters):
    booster = xgb.train({"max_depth": 3, "nthread": 1, **parameters}, xgb.DMatrix(features, labels), rounds)
    write(name, booster, lambda rows: booster.predict(xgb.DMatrix(rows), output_margin=True))


def save_stopped(name, labels):
    """Rounds of two trees for each class. The metric makes the second round the best of three."""
    losses = iter([2, 1, 3])
    model = xgb.XGBClassifier(
        max_depth=1,
        num_parallel_tree=2,
        colsample_bynode=0.5,
        n_jobs=1,
        early_stopping_rounds=1,
        eval_metric=lambda *_: next(losses),
    )
    model.fit(features, labels, eval_set=[(features, labels)], verbose=False)
    assert model.best_iteration == 1 and model.get_booster().num_boosted_rounds() == 3
    model.set_params(eval_metric=None)
    write(name, model, lambda rows: model.predict(rows, output_margin=True))


def save_kind(name, rows, labels, **parameters):
    """The rows to predict include missing values, and categories that the model never saw."""
    model = xgb.XGBRegressor(n_estimators=2, max_depth=3, n_jobs=1, tree_method="hist", **parameters).fit(rows, labels)
    for suffix in ("json", "ubj"):
        model.save_model(folder / f"{name}-{version}.{suffix}")
    if isinstance(rows, pd.DataFrame):
        rows = rows.apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy()
    rows = np.float32([*rows[:12], np.full(4, np.nan), np.full(4, 77), np.full(4, -2)])
    margins = model.get_booster().inplace_predict(
        rows, predict_type="margin", missing=model.missing, validate_features=False
    )
    lines = [",".join(f"{x:.9g}" for x in row) for row in np.hstack([rows, margins.reshape(len(rows), -1)])]
    (folder / f"{name}-{version}.csv").write_text("\n".join(lines).replace("nan", "NaN") + "\n")


if sys.argv[2:] == ["kinds"]:
    holes = np.where(random.random(features.shape) < 0.2, np.nan, features)
    holes[:, 3] = np.where(np.isnan(holes[:, 3]), np.nan, 1)  # all that this one tells is whether it is missing
    frame = pd.DataFrame(holes[:, :2], columns=["size in m", "price"])
    frame["colour"] = pd.Categorical(random.choice(["red", "grün", "blue", "grey", "tan"], 300))
    frame["floor"] = pd.Categorical(random.choice([10, 20, 35], 300))
    worth = 3.0 * frame.colour.isin(["red", "grey"]) + 2 * (frame.floor == 20) + features[:, 0]
    save_kind("missing", holes, signal - 4 * np.isnan(holes[:, 3]))
    save_kind("categories", frame, worth, enable_categorical=True)
    save_kind("dart", holes, signal, booster="dart", rate_drop=0.9, one_drop=True)
    if version == "1.7":
        save_kind("sentinel", np.nan_to_num(holes, nan=-999), signal + 4 * np.isnan(holes[:, 0]), missing=-999)
    else:
        save_kind("vectors", holes, np.c_[signal, -signal, features[:, 3]], multi_strategy="multi_output_tree")
    if version == "3.4":
        save_kind("expectiles", holes, signal, objective="reg:expectileerror", expectile_alpha=[0.2, 0.8])
    sys.exit()

save("regression", 10 * signal, objective="reg:squarederror", tree_method="exact", gamma=300)
save("binary", signal > 0, objective="binary:logistic", **({"base_score": 0.3} if version == "1.7" else {}))
save("classes", np.digitize(signal, [-1, 0.5]), rounds=2, objective="multi:softprob", num_class=3)
save("counts", np.round(np.abs(signal) * 3), rounds=1, objective="count:poisson")
save_stopped("stopped", np.digitize(signal, [-1, 0.5]))
