"""Explanations from a trained model, beside LIME and beside plain predictions. All start from raw strings."""

import numpy as np
from scipy.special import softmax

import tp_rationale
from benchmarks.processes import Figures
from benchmarks.stopwatch import timed
from tp_rationale.store.signatures import read_spans

_LIME_TEXTS, _SINGLE_TEXTS = 5, 500


def throughput(path: str) -> Figures:
    """Time the dev split in bulk, and one text at a time."""
    model = tp_rationale.load(path)
    texts = [example.text for example in model.split("dev")]
    model.explain(texts[:1])
    from lime.lime_text import LimeTextExplainer

    def predict(strings: list[str]) -> np.ndarray:
        """The classifier alone, batched as explanations are."""
        everything = [[(0, len(text))] for text in strings]
        return softmax(read_spans(model, strings, everything, ["classifier"])["classifier"][:, 0], axis=1)

    predict(texts[:1])
    ours, plain = (
        len(texts) / timed(work, 5)[1]["processor"]
        for work in (lambda: model.explain(texts), lambda: predict(texts))
    )
    # LIME's time grows with a text's length, so its few texts are spread evenly over the lengths.
    step = len(texts) // _LIME_TEXTS
    spread, explainer = sorted(texts, key=len)[step // 2 :: step], LimeTextExplainer(random_state=0)
    _, times = timed(lambda: [explainer.explain_instance(text, predict) for text in spread])
    lime = len(spread) / times["processor"]
    single = [timed(lambda text=text: model.explain([text]))[1]["wall"] for text in texts[:_SINGLE_TEXTS]]
    sizes = {file: file.stat().st_size / 1e6 for file in model.path.rglob("*") if file.is_file()}
    figures = {
        "Explanations a processor second": ours,
        "Our classifier's plain predictions a processor second": plain,
        "LIME's explanations of that classifier a processor second": lime,
        "One text, median ms": 1000 * np.median(single),
        "One text, 99th percentile ms": 1000 * np.percentile(single, 99),
        "Served files, MB": sum(size for file, size in sizes.items() if "assets.extra" not in file.parts),
        "The whole folder, MB": sum(sizes.values()),
    }
    rows = [[name, f"{value:,.{int(value < 20)}f}"] for name, value in figures.items()]
    return figures | {"table": [["", "now"], *rows]}
