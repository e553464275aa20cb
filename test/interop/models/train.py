"""Trains small models on generated data with LightGBM, scikit-learn and PyTorch, and saves their own predictions.

usage: python train.py FOLDER

It needs pandas, skl2onnx and onnxscript too.

Each model has a NAME.csv, whose lines are the features of a row and then its raw scores.
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import pandas as pd
import torch
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, neural_network, pipeline, preprocessing, tree
from torch import nn

folder = Path(sys.argv[1])
random = np.random.default_rng(1)
features = np.round(random.normal(size=(300, 4)), 2).astype(np.float32) * np.float32([1, 1000, 0.001, 3])
signal = features[:, 0] + features[:, 1] / 1000 * np.sign(features[:, 2]) + 0.7
classes = np.digitize(signal, [-1, 0.5])
holes = np.where(random.random(features.shape) < 0.2, np.nan, features)


def write(name, rows, scores):
    table = np.hstack([rows.reshape(len(rows), -1), np.reshape(scores, (len(rows), -1))])
    lines = [",".join(f"{x:.9g}" if np.float32(x) == x else repr(float(x)) for x in row) for row in table]
    (folder / f"{name}.csv").write_text("\n".join(lines).replace("nan", "NaN") + "\n")


def save_lightgbm(name, rows, labels, raw=True, **parameters):
    """The rows to predict include each threshold of the first tree, the double above it, zeros and NaNs."""
    parameters = {"num_leaves": 5, "min_data_per_group": 5, "verbose": -1, "num_threads": 1, **parameters}
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, labels), 2)
    booster.save_model(folder / f"{name}.txt")
    if isinstance(rows, pd.DataFrame):
        rows = rows.apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy()
    trial = [*rows[:8].astype(float), np.zeros(4), np.full(4, np.nan), np.full(4, 77.0), np.full(4, -2.0)]
    for _, split in booster.trees_to_dataframe().query("tree_index == 0 and decision_type == '<='").iterrows():
        for value in (split.threshold, np.nextafter(split.threshold, np.inf)):
            trial.append(rows[len(trial)].astype(float))
            trial[-1][booster.feature_name().index(split.split_feature)] = value
    write(name, np.array(trial), booster.predict(np.array(trial), raw_score=raw))


def save_sklearn(name, model, labels, method, rows=features):
    model.fit(rows, labels)
    (folder / f"{name}.onnx").write_bytes(to_onnx(model, rows[:1]).SerializeToString())
    write(name, rows[:24], method(model, rows[:24]))


def save_torch(name, model, shape, dynamo, **options):
    rows = torch.round(torch.rand(16, *shape) * 16) / 16
    for _ in range(30):  # for the statistics of a batch normalisation
        model.train()(rows)
    torch.onnx.export(model.eval(), (rows[:2],), folder / f"{name}.onnx", dynamo=dynamo, verbose=False, **options)
    if dynamo:
        forget_paths(folder / f"{name}.onnx")
    raw = model[:-1] if isinstance(model, nn.Sequential) and isinstance(model[-1], nn.Softmax) else model
    write(name, rows.numpy(), raw(rows).detach().numpy())


def forget_paths(path):
    """The exporter notes where each line of the source is."""
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        del node.metadata_props[:]
    path.write_bytes(model.SerializeToString())


def logits(model, rows):
    """A classifier's probabilities are a function of what it would give as a regressor."""
    mlp = model[-1]
    mlp.out_activation_ = "identity"
    return mlp._forward_pass_fast(model[:-1].transform(rows))


def decision(model, rows):
    return model.decision_function(rows)


def probabilities(model, rows):
    return model.predict_proba(rows)


def prediction(model, rows):
    return model.predict(rows)


def scaled(model, scaler=preprocessing.StandardScaler):
    return pipeline.make_pipeline(scaler(), model)


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(2, 2, 3, padding=1)
        self.second = nn.Conv2d(2, 4, (3, 2), stride=(2, 1), dilation=(1, 2), groups=2)
        self.norm = nn.BatchNorm2d(4)
        self.last = nn.Linear(8, 2)

    def forward(self, x):
        x = x + torch.relu(self.first(x))
        x = self.norm(torch.relu(nn.functional.max_pool2d(self.second(x), 2, ceil_mode=True)))
        x = torch.cat([x.mean((2, 3)), x.permute(0, 2, 3, 1)[:, 0, 1]], 1)
        return self.last(x.view(x.size(0), -1))


frame = pd.DataFrame(features[:, :2].astype(float), columns=["size in m", "price"])
frame["colour"] = pd.Categorical(random.choice(["red", "grün", "blue", "grey", "tan"], 300))
frame["floor"] = pd.Categorical(random.choice([10, 20, 35], 300))
worth = 3.0 * frame.colour.isin(["red", "grey"]) + 2 * (frame.floor == 20) + frame["size in m"]
save_lightgbm("lightgbm-categories", frame, worth)
frame["floor"] = frame.floor.cat.as_ordered()
save_lightgbm("lightgbm-ordered", frame, worth)
save_lightgbm("lightgbm-classes", holes, classes, objective="multiclass", num_class=3)
save_lightgbm("lightgbm-zeros", np.nan_to_num(holes), signal + 3 * np.isnan(holes[:, 0]), zero_as_missing=True)
save_lightgbm("lightgbm-forest", features, signal, False, boosting="rf", bagging_freq=1, bagging_fraction=0.7)

few = {"n_estimators": 3, "max_depth": 3, "random_state": 1}
both = np.c_[signal, -5 * features[:, 3]]
save_sklearn("trees-forest", ensemble.RandomForestClassifier(**few), classes, probabilities)
save_sklearn("trees-votes", scaled(ensemble.RandomForestClassifier(**few)), signal > 0, probabilities)
save_sklearn("trees-targets", ensemble.ExtraTreesRegressor(**few), both, prediction)
save_sklearn("trees-boosted", ensemble.GradientBoostingClassifier(**few), signal > 0, decision)
save_sklearn("trees-classes", ensemble.GradientBoostingClassifier(**few), classes, decision)
save_sklearn("trees-single", tree.DecisionTreeRegressor(max_depth=3), signal, prediction, features.astype(float))
counts = random.integers(20, size=(300, 4)).astype(np.float32)
counts[24:] = counts[24:] // 2 * 2  # so that the rows to predict stand right on the splits
model = scaled(tree.DecisionTreeRegressor(max_depth=5), preprocessing.MinMaxScaler).fit(counts[24:], signal[24:])
(folder / "trees-counts.onnx").write_bytes(to_onnx(model, counts[:1]).SerializeToString())
write("trees-counts", counts[:24], model.predict(counts[:24]))
save_sklearn("linear-logistic", scaled(linear_model.LogisticRegression()), signal > 0, decision)
save_sklearn("linear-classes", scaled(linear_model.LogisticRegression(), preprocessing.RobustScaler), classes, decision)
save_sklearn("linear-ridge", scaled(linear_model.Ridge(), preprocessing.MinMaxScaler), both, prediction)
save_sklearn("linear-signs", scaled(linear_model.RidgeClassifier()), signal > 0, decision)
save_sklearn("linear-descent", scaled(linear_model.SGDClassifier(loss="log_loss", random_state=1)), classes, decision)
small = {"hidden_layer_sizes": (6, 5), "solver": "lbfgs", "alpha": 1, "random_state": 1}
save_sklearn("mlp-classes", scaled(neural_network.MLPClassifier(**small)), classes, logits)
save_sklearn("mlp-binary", scaled(neural_network.MLPClassifier(activation="tanh", **small)), signal > 0, logits)
save_sklearn("mlp-regression", scaled(neural_network.MLPRegressor(activation="logistic", **small)), signal, prediction)

for exporter, dynamo in (("script", False), ("dynamo", True)):
    torch.manual_seed(1)
    image = [nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2), nn.AvgPool2d(2, 1, 1), nn.Flatten()]
    save_torch(f"{exporter}-image", nn.Sequential(*image, nn.Linear(32, 10), nn.Softmax(1)), (1, 8, 8), dynamo)
    kinds = [nn.GELU(), nn.Linear(5, 5), nn.SiLU(), nn.Dropout(), nn.Linear(5, 5), nn.LeakyReLU(0.2), nn.Linear(5, 2)]
    series = [nn.Conv1d(2, 5, 3, padding="same"), nn.ReLU6(), nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.BatchNorm1d(5)]
    save_torch(f"{exporter}-series", nn.Sequential(*series, *kinds), (2, 4), dynamo)
    batches = {} if dynamo else {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    save_torch(f"{exporter}-branches", Branches(), (2, 7, 6), dynamo, **batches)

padded = [nn.ZeroPad2d((1, 0, 0, 2)), nn.Conv2d(1, 3, 2), nn.PReLU(3), nn.AdaptiveMaxPool2d(1), nn.Flatten()]
save_torch("dynamo-padded", nn.Sequential(*padded, nn.Linear(3, 2)), (1, 3, 3), True)
