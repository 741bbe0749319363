import numpy as np
import polars as pl
import pytest

from core.errors import InputError
from ml.features.hashing import combine, keys_of
from ml.pnn import storage
from ml.pnn.classifier import Classifier
from tests.ml.pnn.statements import rows


def test_a_stored_model_gives_the_same_answers(model, labelled):
    loaded = Classifier.from_bytes(model.to_bytes())
    assert (loaded.predict(labelled).probabilities == model.predict(labelled).probabilities).all()


def test_the_file_holds_no_customers_text(model):
    data = model.to_bytes().lower()
    assert not [word for word in (b"alderney", b"marsh", b"harbour", b"wholesale", b"cafe") if word in data]


@pytest.mark.parametrize("place", [0, 30, 200, -1])
def test_a_changed_byte_is_noticed(model, place):
    data = bytearray(model.to_bytes())
    data[place] ^= 1
    with pytest.raises(InputError, match="damaged"):
        Classifier.from_bytes(bytes(data))


@pytest.mark.parametrize("length", [0, 60, 5000])
def test_a_file_cut_short_is_noticed(model, length):
    with pytest.raises(InputError, match="damaged"):
        Classifier.from_bytes(model.to_bytes()[:length])


def test_a_model_of_another_feature_version_is_refused(model, monkeypatch):
    data = model.to_bytes()
    monkeypatch.setattr(storage, "FEATURE_VERSION", 99)
    with pytest.raises(InputError, match="Train it again"):
        Classifier.from_bytes(data)


def test_erasing_a_customer_leaves_no_hash_that_was_theirs_alone(model, labelled):
    theirs = labelled.filter(customer="customer corvina")
    keys = keys_of(pl.Series(["customer corvina", "corvina wholesale", " corv", "corvina"]))
    traces = [key.tobytes() for key in (*keys[:3], combine(keys, 0)[3])]
    data = model.without(customers=["customer corvina"]).to_bytes()
    assert all(trace in model.to_bytes() for trace in traces)
    assert not any(trace in data for trace in traces)

    erased = Classifier.from_bytes(data)
    assert set(erased.label_ids) == set(labelled["label_id"]) - set(theirs["label_id"])
    assert erased.predict(rows(("PAYROLL J MARSH", -180_000))).category[0] == "WAGES"


def test_an_erased_label_leaves_the_rest_of_its_pattern(model, labelled):
    gone, stays = labelled.filter(description="CORVINA WHOLESALE")["label_id"]
    [explanation] = model.without(label_ids=[gone]).explain(rows(("CORVINA WHOLESALE", -40_000)))
    assert [found.label_ids for found in explanation.evidence if found.same_counterparty] == [(stays,)]


def test_a_model_with_every_label_erased_still_answers(model, labelled):
    prediction = Classifier.from_bytes(model.without(label_ids=model.label_ids).to_bytes()).predict(labelled)
    assert np.isfinite(prediction.probabilities).all()
    assert prediction.unfamiliar.all()
