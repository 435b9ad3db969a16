"""Combines several views of each text into probabilities, fitted to labels of which some are wrong."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from model_builder.evaluation.f1 import Reals
from risktag.inference.scorer import Floats

USUAL_NOISE = 0.1  # The share of wrong labels that is assumed until the register shows otherwise.
FIRM_PRIOR = 20  # On the frozen model and the noise: a small register cannot tell wrong labels from a weak model.
MAX_STEPS = 60


class Stack(NamedTuple):
    """A row for each text, and a column for each class."""

    from_text: Floats
    from_text_and_label: Floats


def fit_stack(views: Floats, likelihood: Floats, frequency: Reals) -> Stack:
    """A softmax of the weighted `views`, the first of which is the frozen model's log probability.

    A row's label is either right, and then as probable under each class as `likelihood` says, or noise, which is drawn
    by the label's `frequency` whatever the text. The weights and the share of noise maximise the labels' probability.
    A Gaussian prior holds them at the frozen model and the usual noise, which is what a tiny register gets.
    """
    prior = np.zeros(len(views) + 1)
    prior[0] = 1
    prior[-1] = logit(USUAL_NOISE)
    prior_weights = np.ones(len(prior))
    prior_weights[[0, -1]] = FIRM_PRIOR

    def predict(parameters: Reals) -> tuple[Floats, Floats, Reals]:
        noise = expit(parameters[-1])
        from_text = softmax(np.tensordot(parameters[:-1].astype(np.float32), views, 1), axis=1)
        return from_text, np.float32(1 - noise) * from_text * likelihood, noise * frequency

    def loss_and_gradient(parameters: Reals) -> tuple[float, Reals]:
        from_text, if_right, if_noise = predict(parameters)
        total = if_right.sum(axis=1) + if_noise
        right = if_right / total[:, None].astype(np.float32)
        by_view = np.tensordot(views, from_text * right.sum(axis=1, keepdims=True) - right, 2)
        by_noise = (expit(parameters[-1]) - if_noise / total).sum()
        shift = parameters - prior
        loss = -np.log(total).sum() + prior_weights @ shift**2 / 2
        return loss, np.append(by_view, by_noise) + prior_weights * shift

    # A view that leaves a row out scores that row's own label a little low. A negative weight would read it off.
    bounds = [(0, None)] * len(views) + [(None, 0)]
    fitted = minimize(loss_and_gradient, prior, jac=True, bounds=bounds, options={"maxiter": MAX_STEPS})
    from_text, if_right, if_noise = predict(fitted.x)
    joint = if_right + from_text * if_noise[:, None].astype(np.float32)
    return Stack(from_text, joint / joint.sum(axis=1, keepdims=True))
