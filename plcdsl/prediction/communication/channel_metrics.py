"""What a response over a band says about a channel. Responses lie on a uniform grid, along the last axis."""

import math
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Complexes, Floats
from plcdsl.core.decibels import power_decibels

COARSEST_STEP = 25e3  # Hz: tells delays apart up to 40 µs, which is some 6 km of cable
GRID_POINTS = 257, 4097  # at least and at most
OVERSAMPLING = 3  # at least
FAINT = 1e-4  # the part of an impulse response's energy that may be cut from each of its ends
CORRELATION = 0.9  # the level that defines the coherence bandwidth


@dataclass(frozen=True, eq=False)
class Impulse:
    """The analytic signal: its real part is the impulse response, and its modulus the envelope."""

    delays: Floats  # s
    signal: Complexes

    def trimmed(self) -> "Impulse":
        """Only the delays at which the responses, taken together, have their energy."""
        energy = np.cumsum((abs(self.signal) ** 2).reshape(-1, len(self.delays)).sum(axis=0))
        first, last = np.searchsorted(energy, np.array([FAINT, 1 - FAINT]) * energy[-1])
        return Impulse(self.delays[first : last + 1], self.signal[..., first : last + 1])


def uniform_grid(start: float, stop: float) -> Floats:
    return np.linspace(start, stop, int(np.clip(math.ceil((stop - start) / COARSEST_STEP) + 1, *GRID_POINTS)))


def average_gain_db(response: Complexes) -> Floats:
    """The mean of |H|² over the band."""
    return power_decibels(np.asarray(np.trapezoid(abs(response) ** 2) / (response.shape[-1] - 1)))


def impulse_response(frequencies: Floats, response: Complexes) -> Impulse:
    """Seen through a Hann window over the band, and scaled so that a lone echo peaks at its own gain."""
    window = np.hanning(len(frequencies))
    size = 2 ** math.ceil(math.log2(OVERSAMPLING * (len(frequencies) - 1)))
    samples = np.arange(size) - size // 8  # the window spreads an echo to both sides, so start before 0
    delays = samples / (size * (frequencies[1] - frequencies[0]))
    envelope = np.fft.ifft(response * (window / window.sum()), size, norm="forward")[..., samples]
    return Impulse(delays, envelope * np.exp(2j * np.pi * frequencies[0] * delays))


def delay_moments(frequencies: Floats, impulse: Impulse) -> tuple[Floats, Floats]:
    """The mean delay and the RMS delay spread, less the window's own variance of 1 / (3 · band²)."""
    power = abs(impulse.signal) ** 2
    power /= np.maximum(power.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
    mean = (power * impulse.delays).sum(axis=-1)
    variance = (power * (impulse.delays - mean[..., None]) ** 2).sum(axis=-1)
    return mean, np.sqrt(np.maximum(variance - 1 / (3 * (frequencies[-1] - frequencies[0]) ** 2), 0))


def coherence_bandwidth(frequencies: Floats, response: Complexes) -> Floats:
    """The least shift at which H's correlation with itself falls to 0.9; the band, if none within half of it does."""
    count = len(frequencies)
    lags = np.arange(count // 2 + 1)
    spectrum = np.fft.fft(response, 2 ** math.ceil(math.log2(count + len(lags))))
    products = abs(np.fft.ifft(abs(spectrum) ** 2)[..., lags])
    low, high = (np.cumsum(abs(side) ** 2, axis=-1)[..., count - 1 - lags] for side in (response, response[..., ::-1]))
    norm = np.sqrt(low) * np.sqrt(high)
    distance = np.sqrt(np.maximum(1 - np.divide(products, norm, out=np.ones_like(norm), where=norm > 0), 0))
    # √(1 − correlation) starts in a straight line, so it is the one to interpolate.
    level = math.sqrt(1 - CORRELATION)
    first = np.argmax(distance >= level, axis=-1)
    before, after = (np.take_along_axis(distance, lag[..., None], -1)[..., 0] for lag in (first - 1, first))
    shift = first - (after - level) / np.where(first > 0, after - before, 1)
    return np.where(first > 0, shift, count - 1) * float(frequencies[1] - frequencies[0])
