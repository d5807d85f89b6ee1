"""The presets' rates beside published ones. docs/links.md names the sources."""

import numpy as np
import pytest

from plcdsl.library.band_plans import BAND_PLANS, band_plan
from plcdsl.prediction.communication.modems import Ideal, Standard


def modem_of(name, max_bits=99):
    return Standard(BAND_PLANS[name], BAND_PLANS[name].gap_db, max_bits)


def rates(modem, snr_db):
    """For (channels, carriers), or for flat channels."""
    snr_db = np.reshape(snr_db, (len(snr_db), 1, 1, -1)) + np.zeros(len(modem.carriers))
    return modem.rates(modem.tally(snr_db))


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("homeplug_av", 150e6, 198e6),
        ("g3_cenelec_a", 44e3, 44.6e3),
        ("g3_fcc", 200e3, 300e3),
        ("prime", 64e3, 128.6e3),
        ("green_phy", 9.8e6, 10e6),
        ("ghn_100", 750e6, 1e9),
    ],
)
def test_a_perfect_channel_comes_near_the_published_rate_and_not_above(name, least, most):
    assert least <= rates(modem_of(name), [200.0])[0] <= most


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("g3_cenelec_a", [5.5e3, 20.1e3, 34.5e3, 44.6e3]),
        ("prime", [5.4e3, 10.7e3, 21.4e3, 42.9e3, 64.3e3]),
        ("homeplug_av", [4e6, 5e6, 10e6]),
    ],
)
def test_a_rising_flat_channel_steps_through_the_published_modes(name, published):
    steps = np.unique(rates(modem_of(name), np.arange(-20, 40, 0.1))[0])
    assert steps[0] == 0
    assert steps[1 : 1 + len(published)] == pytest.approx(published, rel=0.05)


@pytest.mark.parametrize("name", BAND_PLANS)
def test_a_rate_rises_with_the_snr_and_stays_under_shannons(name):
    modem, rng = modem_of(name), np.random.default_rng(0)
    snr_db = np.arange(-30, 60.0)[:, None] + rng.normal(0, 8, len(modem.carriers))
    found, reached = rates(modem, snr_db)
    assert (np.diff(found) >= 0).all() and ((found > 0) == reached).all()
    assert not reached[0] and reached[-1]
    assert (found <= rates(Ideal(modem.carriers, modem.plan.spacing, 0, np.inf), snr_db)[0]).all()


def test_homeplug_loads_whole_bits_and_charges_for_its_code_and_guard():
    modem = modem_of("homeplug_av")
    snr_db = np.linspace(-10, 40, 917)
    bits = modem.bits(snr_db[None, None])
    assert set(bits.ravel()) == {0, 1, 2, 3, 4, 6, 8, 10}
    assert rates(modem, [snr_db])[0] == pytest.approx(bits.sum() * 16 / 21 / 46.52e-6)
    assert rates(modem_of("homeplug_av", max_bits=7), [99.0])[0] == pytest.approx(917 * 6 * 16 / 21 / 46.52e-6)


def test_homeplugs_thresholds_are_those_in_its_chip_makers_tools():
    listed_db = np.array([2, 4, 7, 10, 16, 22, 28.0])
    sizes, modem = np.array([1, 2, 3, 4, 6, 8, 10]), modem_of("homeplug_av")
    assert (modem.bits(listed_db[None, None] + 0.01) == sizes).all()
    assert (modem.bits(listed_db[None, None] - 0.01) < sizes).all()


def test_a_few_good_carriers_do_not_make_a_link():
    snr_db = np.where(np.arange(917) < 30, 60.0, -60.0)
    assert rates(modem_of("homeplug_av"), [snr_db]) == (0, False)


def test_g3_silences_weak_carriers_and_gives_the_others_one_constellation():
    modem = modem_of("g3_cenelec_a")
    twelve_silent, twelve_slower = (np.where(np.arange(36) < 12, weak, 30.0) for weak in (-30.0, 8.0))
    assert rates(modem, [twelve_silent, twelve_slower])[0] == pytest.approx([rates(modem, [8.0])[0][0]] * 2)


def test_g3_switches_whole_sub_bands():
    modem, carrier = modem_of("g3_cenelec_a"), np.arange(36)
    notched, cut = (np.where(weak, -30.0, 30.0) for weak in (np.isin(carrier, [0, 11]), carrier < 12))
    assert rates(modem, [notched])[0] == rates(modem, [cut])[0] < rates(modem, [30.0])[0]


def test_homeplug_av2_stays_under_its_published_rate_on_two_streams():
    modem = modem_of("homeplug_av2")
    assert 1.4e9 < modem.rates(modem.tally(np.full((3, 1, len(modem.carriers)), 200.0)))[0] <= 1.5e9


@pytest.mark.parametrize(
    ("name", "options", "count", "kilohertz"),
    [
        ("g3_cenelec_b", {}, 16, (98.4, 121.9)),
        ("g3_arib", {}, 54, (154.7, 403.1)),
        ("prime", {"channel": 8}, 97, (424.8, 471.7)),
        ("hplc", {"band": 0}, 411, (1953, 11963)),
        ("hplc", {"band": 2}, 89, (781, 2930)),
        ("homeplug_av2", {}, 3217, (2100, 86133)),
    ],
)
def test_the_bands(name, options, count, kilohertz):
    carriers = band_plan(name, options).carriers
    assert (len(carriers), *carriers[[0, -1]] / 1e3) == pytest.approx((count, *kilohertz), rel=4e-4, abs=0)
