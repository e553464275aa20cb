"""Trains small models on generated data with the installed XGBoost, and saves them with its own predictions.

usage: python train.py FOLDER

It needs scikit-learn too.

Each NAME.json has a NAME.csv, whose lines are the features of a row and then its margins. The rows include every
threshold of the first tree and the float just below it.
"""

import json
import sys
from pathlib import Path

import numpy as np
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


save("regression", 10 * signal, objective="reg:squarederror", tree_method="exact", gamma=300)
save("binary", signal > 0, objective="binary:logistic", **({"base_score": 0.3} if version == "1.7" else {}))
save("classes", np.digitize(signal, [-1, 0.5]), rounds=2, objective="multi:softprob", num_class=3)
save("counts", np.round(np.abs(signal) * 3), rounds=1, objective="count:poisson")
save_stopped("stopped", np.digitize(signal, [-1, 0.5]))
