import numpy as np
import pytest
from skrf.io.touchstone import Touchstone

from plcdsl.prediction.communication import channel_metrics as metrics
from plcdsl.prediction.communication.links import bits, mode_gains_db, scattering
from plcdsl.storage.touchstone import touchstone_text

GRID = metrics.uniform_grid(2e6, 30e6)


def echoes(*paths):
    return sum(gain * np.exp(-2j * np.pi * GRID * delay) for gain, delay in paths)


def test_between_resistors_s21_is_twice_h_times_the_root_of_their_ratio():
    h, source, sink = 0.3 - 0.1j, 50, 200
    s21 = scattering(np.array([[h * source]]), np.array([[1 / source]]), np.array([[1 / sink]]))
    assert s21.item() == pytest.approx(2 * h * np.sqrt(source / sink))


def test_matched_ports_pass_all_power_in_every_mode():
    conductance = np.array([[3.0, -1, -1], [-1, 4, -2], [-1, -2, 5]])
    assert mode_gains_db(scattering(np.linalg.inv(2 * conductance), conductance, conductance)) == pytest.approx(
        [0] * 3, abs=1e-9
    )


def test_one_input_has_one_mode_with_all_the_power_and_a_null_has_a_floor():
    assert mode_gains_db(np.array([[[0.6], [0.8j]], [[0], [0]]])) == pytest.approx(np.array([[0], [-300]]), abs=1e-9)


def test_bits_follow_shannon_up_to_the_cap():
    assert bits(10 * np.log10([1e-30, 10, 70, 1e300]), 10, 12) == pytest.approx([0, 1, 3, 12])


@pytest.mark.parametrize("delay", [0, 1.234e-6, 30e-6])
def test_a_lone_echo_has_its_gain_and_delay_and_no_spread(delay):
    response = echoes((0.1, delay))
    impulse = metrics.impulse_response(GRID, response)
    mean, spread = metrics.delay_moments(GRID, impulse)
    assert metrics.average_gain_db(response) == pytest.approx(-20)
    assert abs(impulse.signal).max() == pytest.approx(0.1, rel=0.02)
    assert (mean, spread) == pytest.approx((delay, 0), abs=1e-10)
    assert metrics.coherence_bandwidth(GRID, response) == pytest.approx(28e6)


def test_an_inverted_echo_gives_a_negative_pulse():
    delay = metrics.impulse_response(GRID, echoes((1, 0))).delays[1500]
    assert metrics.impulse_response(GRID, echoes((-0.5, delay))).signal[1500] == pytest.approx(-0.5)


@pytest.mark.parametrize("apart", [0.5e-6, 2e-6])
def test_two_equal_echoes(apart):
    response = echoes((1, 1e-6), (1, 1e-6 + apart))
    moments = metrics.delay_moments(GRID, metrics.impulse_response(GRID, response))
    assert moments == pytest.approx((1e-6 + apart / 2, apart / 2), rel=1e-3)
    assert metrics.average_gain_db(response) == pytest.approx(3.01, abs=0.01)
    assert metrics.coherence_bandwidth(GRID, response) == pytest.approx(np.arccos(0.9) / (np.pi * apart), rel=0.01)


def test_a_dead_channel_has_finite_figures():
    response = np.zeros((2, len(GRID)), complex)
    assert np.all(metrics.average_gain_db(response) == -300)
    assert not np.any(metrics.delay_moments(GRID, metrics.impulse_response(GRID, response)))
    assert np.isfinite(metrics.coherence_bandwidth(GRID, response)).all()


@pytest.mark.parametrize("references", [[50], [75, 75], [50, 100], [50] * 3, [50] * 6, [10, 50, 50, 50, 50]])
def test_scikit_rf_reads_the_export(tmp_path, references):
    count = len(references)
    s = np.random.default_rng(0).normal(size=(3, count, count, 2)) @ [1, 1j]
    path = tmp_path / f"export.s{count}p"
    path.write_text(touchstone_text(GRID[:3], s, references, ["a"] * count))
    file = Touchstone(path)
    assert file.f == pytest.approx(GRID[:3])
    assert file.s == pytest.approx(s)
    assert file.z0[0] == pytest.approx(references)
