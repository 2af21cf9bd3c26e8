"""The chance that a contact goes as in the demo, from how well its object was recognised and fitted.

docs/method.md says how the coefficients were fitted.
"""

from scipy.special import expit

UNCHECKED = 0.5
"""Of a matched point, or a spot on a bare surface. Neither shows a turn, and neither can be tracked."""
_BIAS, _BY_LIKENESS, _BY_ERROR_MM = 3.3, 18.7, -1.2
_USUAL_LIKENESS = 0.8
_STAND_IN_BIAS, _BY_KINSHIP = 3.4, 23.3
_USUAL_KINSHIP = 0.5


def of_match(likeness: float, fit_error_m: float) -> float:
    return float(
        expit(_BIAS + _BY_LIKENESS * (likeness - _USUAL_LIKENESS) + _BY_ERROR_MM * fit_error_m * 1000)
    )


def of_stand_in(kinship: float) -> float:
    return float(expit(_STAND_IN_BIAS + _BY_KINSHIP * (kinship - _USUAL_KINSHIP)))
