"""The engine's two networks in JAX, for their gradients. Parameters are lists in the order that the engine reads."""

from collections.abc import Callable, Iterator
from itertools import islice

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from moodspeech import _core

Parameters = list[Array]
Batch = tuple[np.ndarray, ...]


def _dense(rng: np.random.Generator, inputs: int, outputs: int, gain: float = 1) -> Parameters:
    return [jnp.asarray(rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs))), jnp.zeros(outputs)]


def new_scorer(rng: np.random.Generator) -> Parameters:
    inputs, hidden = _core.SCORER_SHAPE
    return _dense(rng, inputs, hidden) + _dense(rng, hidden, 1)


def scorer_loss(parameters: Parameters, inputs: Array, right: Array) -> Array:
    """`right` marks the candidates near the true pitch, and last "none of them", whose score is 0."""
    first, first_bias, last, last_bias = parameters
    scores = (jax.nn.relu(inputs @ first + first_bias) @ last + last_bias)[..., 0]
    scores = jnp.pad(jnp.where(inputs[..., 0] > 0, scores, -20), ((0, 0), (0, 1)))
    return jnp.mean(jax.nn.logsumexp(scores, axis=1) - jax.nn.logsumexp(jnp.where(right, scores, -1e4), axis=1))


def new_detector(rng: np.random.Generator) -> Parameters:
    inputs, channels, taps, spacings = _core.DETECTOR_SHAPE
    parameters = _dense(rng, inputs, channels)
    for _ in spacings:
        parameters += [jnp.asarray(rng.normal(0, 0.4, (channels, taps))), *_dense(rng, channels, channels, 0.6)]
    return parameters + _dense(rng, channels, 6, 0.2)


def detector_logits(parameters: Parameters, inputs: Array) -> Array:
    """`inputs` is (sequences, steps, 1 + features), and its first column says which steps are audible."""
    _, _, taps, spacings = _core.DETECTOR_SHAPE
    weights, audible, steps = iter(parameters), inputs[..., :1], inputs.shape[1]
    hidden = jax.nn.relu(inputs[..., 1:] @ next(weights) + next(weights)) * audible
    for spacing in spacings:
        filters, mixer, bias = islice(weights, 3)
        padded = jnp.pad(hidden, ((0, 0), (taps // 2 * spacing,) * 2, (0, 0)))
        filtered = sum(padded[:, tap * spacing : tap * spacing + steps] * filters[:, tap] for tap in range(taps))
        hidden = (hidden + jax.nn.relu(filtered @ mixer + bias)) * audible
    return hidden @ next(weights) + next(weights)


def detector_loss(parameters: Parameters, inputs: Array, targets: Array, importance: Array) -> Array:
    return jnp.mean(optax.sigmoid_binary_cross_entropy(detector_logits(parameters, inputs), targets) * importance) * 3


def minimise(loss: Callable[..., Array], parameters: Parameters, batches: Iterator[Batch], steps: int) -> Parameters:
    schedule = optax.warmup_cosine_decay_schedule(1e-3, 1e-2, 200, steps, 3e-5)
    optimiser = optax.chain(optax.clip_by_global_norm(1), optax.adamw(schedule, weight_decay=0.01))

    @jax.jit
    def step(parameters: Parameters, state: optax.OptState, batch: Batch) -> tuple[Parameters, optax.OptState, Array]:
        value, gradients = jax.value_and_grad(loss)(parameters, *batch)
        updates, state = optimiser.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, value

    state, values = optimiser.init(parameters), []
    for number, batch in enumerate(islice(batches, steps), start=1):
        parameters, state, value = step(parameters, state, batch)
        values.append(float(value))
        if number % (steps // 5) == 0:
            print(f"step {number}: loss {np.mean(values[-(steps // 5) :]):.4f}", flush=True)
    return parameters
