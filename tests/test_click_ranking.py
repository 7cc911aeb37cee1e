import itertools
import re
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from benchmarks.padded_ranking import pad, padded_model
from examples import click_ranking


@pytest.mark.large
def test_the_example_learns_and_equals_the_padded_model(tmp_path, monkeypatch, capsys):
    keras.utils.set_random_seed(0)
    monkeypatch.setattr(sys, "argv", ["", f"--output={tmp_path}"])
    click_ranking.main()
    printed = capsys.readouterr().out
    # A model that ignores time reaches 63%.
    assert int(re.search(r"ranks first for (\d+)%", printed)[1]) >= 69
    assert "the served model ranks [47, " in printed

    earlier, later = np.array([*itertools.permutations(range(10), 2)]).T
    items = np.hstack([earlier[:, None] + [10, 20, 30], later[:, None] + [10, 20, 30]])
    changed = {
        "items": tf.RaggedTensor.from_tensor(items),
        "ages": tf.RaggedTensor.from_tensor(np.tile([22, 20, 18, 4, 2, 0], [90, 1])),
        "candidates": np.tile(np.arange(40, 50), [90, 1]),
    }
    served = tf.saved_model.load(tmp_path / "served")
    assert np.mean(np.argmax(served.serve(changed), 1) == later) > 0.9

    model = keras.saving.load_model(tmp_path / "ranking.keras")
    inputs, _ = click_ranking.training_batches(256, 256, seed=2).get_single_element()
    scores, has_clicks = served.serve(inputs).numpy(), inputs["items"].row_lengths().numpy() > 0
    assert not has_clicks.all()
    np.testing.assert_allclose(padded_model(model, is_folded=True)(pad(inputs)), scores, atol=1e-4)
    # Where all is padding, MultiHeadAttention attends to the padding.
    with_keras = padded_model(model)(pad(inputs)).numpy()
    np.testing.assert_allclose(with_keras[has_clicks], scores[has_clicks], atol=1e-4)
