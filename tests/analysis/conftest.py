import numpy as np
import pytest

from riskcurve.analysis.curve import Curve


@pytest.fixture
def curve():
    """Make a curve from each repeat's test risks."""

    def make(risks, positions=None, arm="main"):
        risks = np.atleast_2d(risks).tolist()
        positions = positions or range(1, len(risks[0]) + 1)
        repeats = [
            [
                {"position": position, "status": "ok", "test_mse": risk}
                for position, risk in zip(positions, each, strict=True)
            ]
            for each in risks
        ]
        return Curve(arm, {}, "width", None, True, None, "squared", repeats, [], [])

    return make
