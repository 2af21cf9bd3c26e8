"""The chance that a contact goes as in the demo, from how well its object was recognised and fitted."""

from scipy.special import expit

OF_POINT = 0.5
"""A matched point says nothing of how its object has turned, and cannot be tracked."""
_BIAS, _BY_LIKENESS, _BY_ERROR_MM = 3.5, 4.0, -0.8
_USUAL_LIKENESS = 0.8
_STAND_IN_BIAS, _BY_KINSHIP = 0.5, 4.0


def of_match(likeness: float, fit_error_m: float) -> float:
    return float(
        expit(_BIAS + _BY_LIKENESS * (likeness - _USUAL_LIKENESS) + _BY_ERROR_MM * fit_error_m * 1000)
    )


def of_stand_in(kinship: float) -> float:
    return float(expit(_STAND_IN_BIAS + _BY_KINSHIP * kinship))
