"""scikit-learn, XGBoost and LightGBM models, fitted here on the small data sets that ship with scikit-learn."""
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxmltools
from lightgbm import LGBMClassifier
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn import datasets
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from .cases import Array, record
from .samples import PARAGRAPH, SENTENCES


def save(folder: Path, model: onnx.ModelProto, rows: Array) -> None:
    onnx.save(model, folder / "model.onnx")
    record(folder, [{"X": rows}, {"X": rows[:1]}])


def wine(missing: float = 0) -> tuple[Array, Array]:
    rows, classes = datasets.load_wine(return_X_y=True)
    rows[np.random.default_rng(0).random(rows.shape) < missing] = np.nan
    return rows.astype(np.float32), classes


def fit_and_save(folder: Path, steps: list[Any], rows: Array, targets: Array, **options: Any) -> None:
    save(folder, to_onnx(make_pipeline(*steps).fit(rows, targets), rows[:1], **options), rows)


def forest(folder: Path) -> None:
    rows, classes = wine(missing=0.05)
    steps = [SimpleImputer(), StandardScaler(), RandomForestClassifier(50, random_state=0)]
    fit_and_save(folder, steps, rows, np.array(["first", "second", "third"])[classes])


def support_vectors(folder: Path) -> None:
    fit_and_save(folder, [StandardScaler(), PCA(6), SVC(probability=True, random_state=0)], *wine())


def neighbours(folder: Path) -> None:
    fit_and_save(folder, [StandardScaler(), KNeighborsClassifier()], *wine())


def neighbours_by_cdist(folder: Path) -> None:
    options = {KNeighborsClassifier: {"optim": "cdist"}}
    fit_and_save(folder, [StandardScaler(), KNeighborsClassifier()], *wine(), options=options)


def boosted_regression(folder: Path) -> None:
    rows, targets = datasets.load_diabetes(return_X_y=True, scaled=False)
    columns = ColumnTransformer([("category", OneHotEncoder(), [1]), ("number", Normalizer(), [0, 2, 3, 4, 8])])
    fit_and_save(folder, [columns, GradientBoostingRegressor(random_state=0)], rows.astype(np.float32), targets)


def text(folder: Path) -> None:
    rows = np.array([*PARAGRAPH.split(". "), *SENTENCES], object)
    steps = [TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression()]
    fit_and_save(folder, steps, rows, np.arange(len(rows)) % 3, options={TfidfVectorizer: {"locale": "C"}})


def boosted_trees(folder: Path, library: str) -> None:
    rows, classes = wine(missing=0.05)
    inputs = [("X", FloatTensorType([None, rows.shape[1]]))]
    if library == "xgboost":
        model = onnxmltools.convert_xgboost(XGBClassifier(n_estimators=40).fit(rows, classes), initial_types=inputs)
    else:
        model = onnxmltools.convert_lightgbm(LGBMClassifier(verbose=-1).fit(rows, classes), initial_types=inputs)
    save(folder, model, rows)
