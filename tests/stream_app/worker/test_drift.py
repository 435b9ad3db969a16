import pytest

from stream_app.monitoring.drift import WINDOW, Drift


def test_drift_is_measured_on_recent_labelled_incidents():
    drift = Drift()
    drift.start({"A": 0.5, "B": 0.5})
    drift.add(["A", "A", "A", "C", ""], words=50, unknown_words=5)
    assert drift.distance() == pytest.approx((0.25 + 0.5 + 0.25) / 2)
    assert drift.unknown_words() == pytest.approx(0.1)

    drift.add(["A", "B"] * (WINDOW // 2), words=1000, unknown_words=0)
    assert (drift.incidents(), drift.distance(), drift.unknown_words()) == (WINDOW, 0, 0)
