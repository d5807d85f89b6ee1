"""From a channel's matrices to signal-to-noise ratios and bits. Matrices lie on the last two axes."""

import numpy as np

from plcdsl.core.arrays import Complexes, Floats
from plcdsl.core.decibels import power_decibels


def scattering(impedance: Complexes, source: Floats, sink: Floats) -> Complexes:
    """S21 = 2 √G_sink Z √G_source, from the ports' conductance matrices and the impedance Z between the ports.

    A Norton source J can give Jᴴ G⁻¹ J / 4, and a load takes Vᴴ G V. So if the incident waves a hold the available
    power, |S21 a|² is the power delivered, and no singular value of a passive network exceeds 1.
    """
    return np.asarray(2 * _root(sink) @ impedance @ _root(source))


def waves(voltages: Complexes, sink: Floats) -> Complexes:
    """√G_sink V, whose squares are the powers that the receiver absorbs."""
    return np.asarray(_root(sink) @ voltages)


def whitening(noises: Complexes) -> Complexes:
    """(1 + N Nᴴ)^(−1/2), for the waves N of independent sources over a white noise of 1."""
    noises = np.nan_to_num(noises)
    values, vectors = np.linalg.eigh(noises @ noises.conj().swapaxes(-2, -1))
    return np.asarray(vectors / np.sqrt(1 + np.maximum(values, 0))[..., None, :] @ vectors.conj().swapaxes(-2, -1))


def mode_gains_db(s21: Complexes) -> Floats:
    """The power gain of each singular mode, the strongest first. A matrix without a value gives NaN."""
    if min(s21.shape[-2:]) == 1:
        gains = (abs(s21) ** 2).sum(axis=(-2, -1))[..., None]
    else:
        finite = np.asarray(np.isfinite(s21).all(axis=(-2, -1)))[..., None]
        gains = np.where(finite, np.linalg.svd(np.where(finite[..., None], s21, 0), compute_uv=False) ** 2, np.nan)
    return power_decibels(gains)


def bits(snr_db: Floats, gap_db: Floats | float, max_bits: float) -> Floats:
    """min(max_bits, log2(1 + SNR / gap)), for each symbol of a carrier."""
    with np.errstate(invalid="ignore"):  # draws without a finite response are counted and left out later
        return np.asarray(np.minimum(max_bits, np.logaddexp2(0, (snr_db - gap_db) * (np.log2(10) / 10))))


def _root(conductance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(conductance)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.swapaxes(-2, -1))
