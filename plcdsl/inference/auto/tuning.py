"""The numbers that steer the default method, with their reasons. `benchmarks/ablation.py` switches its parts off.

Work is counted as data × unknowns × (unknowns + `solver_work`), which is about what a linearisation costs. So a large
problem gets fewer moves than a small one, and no result depends on the speed of the machine.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class MoveShares:
    """How often each kind of random move is tried, where it applies."""

    crossover: float = 2.0  # the cheapest, and the likeliest to gain while the chains still differ
    neighbourhood: float = 1.0  # neighbours make up for each other's errors, so they may have to change together
    exchange: float = 1.0  # a load that is right but in the wrong place
    part: float = 2.0  # all of one element's values and types
    retype: float = 3.0  # the most often, since no descent can change an option
    group: float = 1.5  # the unknowns behind one switch, such as a resonator's
    some: float = 2.5  # a few of one node's unknowns, which keeps what is right in the others


@dataclass(frozen=True)
class Tuning:
    solver_work: int = 150  # a Jacobian costs about as much as its product with this many columns
    overhead: int = 500  # data that cost as much as the interpreter does in each step

    # Descents
    first_damping: float = 10.0  # ten priors' worth, so that the first step stays where the linearisation holds
    step_lengths: tuple[float, ...] = (0.4, 1.0, 2.2)  # tried side by side: an evaluation is cheap beside a Jacobian
    most_steps: int = 60  # by then a descent is crawling along a valley
    still_falling: float = 10.0  # tolerances gained in one step, for which a short descent may go on
    catch_up: float = 6.0  # a descent is dropped if this many steps like its last would not reach its goal
    loose: float = 1.0  # nats to which a descent goes that is only a preparation
    rough: float = 0.3  # nats to which a mode is found while searching
    fine: float = 0.03  # and in the end
    many_unknowns: int = 300  # beyond which a descent may crawl for thousands of steps
    crawl: float = 0.004  # nats for each further one that a step must gain; a draw lies half a nat each from the mode

    # Linearised starts
    linearised_starts: bool = True
    most_linearised: int = 200  # unknowns, times the effort: a round costs their number times the network's size
    rounds: int = 40  # with fewer, the cloud shrinks before the curved data have had their say
    caution: tuple[float, float] = (12.0, 3.0)  # on the regression's leftovers, first and last; more stalls the cloud
    relaxation: float = 0.8  # the share of each round's update that is taken, which damps the cloud's sampling noise
    sure: float = 0.9  # a type that this share of the cloud has is fixed, which saves its rivals' unknowns
    widths: tuple[tuple[float, float], ...] = ((1.0, 1.6), (2.2, 1.3))  # of the prior: the truth may lie in its tails
    stage_widths: tuple[float, float] = (1.0, 1.3)  # on a stage of tracking, whose data cannot hold wider ones

    # Annealing the options of many choices about the wiring
    many_choices: int = 5  # fewer have so few sets of options that other starts meet the right one
    annealings: int = (
        4  # for each start, or fewer with less effort; one may end with a branch whose phases are mixed up
    )
    annealing_steps: int = 32  # each an eighth cooler than the last
    annealed_nats: tuple[float, float] = (2.0, 100.0)  # for each choice, that the start's misses cost, first and last
    annealed_steps: int = 2  # of descent at each temperature, which the next goes on from
    making_way: tuple[float, ...] = (
        0.0,
        0.5,
        1.0,
    )  # shares of the linearised answer to new options, tried side by side
    annealed_points: int = 40  # one of the solver's widest tiles

    # Frequency continuation
    stage_ratio: float = 1.225  # about a quarter more bandwidth is little enough for the last stage's fit to predict
    most_stages: int = 18  # they span a factor of 38 in frequency
    fewest_frequencies: int = 16  # on a stage: fewer cannot tell misfit from noise
    stage_points: int = 80  # frequencies that hopping sees: two of the solver's widest tiles
    skipped_stages: float = 1 / 3  # when a line hops again: the lowest would let a good fit forget what it knows
    most_points: int = 400  # that sweeps and draws see; only the last descent takes all of a longer sweep

    # The search for curves
    fewest_for_curves: int = 6  # frequencies on the first stage, where a load's curve is still all but a constant
    climbs: int = 2  # in an attempt: a wrong mode may meet the noise too, so only another climb's evidence shows it up
    most_members: int = 8
    # Of all members of a climb, over the root of the number of loads. Each stage then costs about the same.
    population_unknowns: int = 600
    redrawn_loads: float = 2.5  # in a new member: neighbours make up for each other's errors
    rounds_on_a_stage: int = 2  # of a few steps and an update of the prior
    adapting_steps: int = 6  # in a round
    caution_on_a_stage: float = 2.5  # times the noise, so that no sharp feature is used to patch a wrong broad one
    tails: float = 5.0  # Student's degrees of freedom
    cooling: float = 0.7  # of the noise in one step, at the most
    # The distance from a passive load that costs half a nat: on the stages, and then in each last round. A steep wall
    # from the start makes local minima.
    walls: tuple[float, ...] = (0.2, 0.1, 0.05)
    chords: int = 2  # corrections of a step
    near_mode: float = 0.25  # nats for each determined direction, within which two members' evidence cannot decide
    least_share: float = 0.01  # of the draws, for which a member is kept

    # Basin hopping
    hopping: bool = True
    chains: int = 4  # enough to fail in different branches, which crossover then mends
    fresh_points: int = 3  # descents from the prior for each chain, of which the best start the chains
    fresh_width: float = 0.5  # of the prior, for those: a descent from its tails seldom arrives anywhere
    hopping_work: float = 9e10  # in one pass through the stages: about a minute on one core
    patience: float = 3.0  # hops for each unknown that may gain nothing before a stage is left
    hops_in_a_round: int = 6  # by each chain, between two looks at the residual and at the other chains
    temperature: float = 2.0  # nats of loss that a chain accepts on average
    left_behind: float = 60.0  # nats by which the worst chain trails the best, for it to start again from that
    near_noise: float = 0.15  # the share of misfit in a stage's residual, under which it is not worth hopping
    shares: MoveShares = MoveShares()
    guided: float = 0.75  # the share of moves that go to the parts which would explain most of the residual
    focused: float = 0.75  # and of new resonances that are tried where the residual is large, not by their priors
    focus_blur: float = 0.1  # in ln f: a load's resonance shows a little off its own frequency
    redrawn_share: float = 0.35  # of a node's unknowns, in the move `some`
    draws: int = 32  # for a move's new values
    draws_for_one: int = 12  # if it has only one; more take this times the square of their number
    polished: int = 2  # draws that descend on their own part before all descend: the best draw is seldom the best mode
    polishing_steps: int = 5  # enough to tell the better draw
    hopping_steps: int = 20  # a descent that needs more is seldom accepted
    largest_subtree: int = 12  # parts that are redrawn or exchanged at once, beyond which a draw has no chance
    farthest: float = 2.5  # in z, for a value that is carried into another prior, or aimed at a frequency

    # The loss of the stages
    most_bands: int = 12  # in a curve, each with its own scale; narrower ones would follow the misfit itself
    # Data that a band of one curve counts as. Its misfit is not independent noise, so they are fewer than it has. But
    # with fewer in all than the fit determines directions, the evidence would fall as the residual does.
    group_weight: float = 16.0
    groups_for_an_unknown: float = 0.15  # with fewer, each weighs more, so that the data still outweigh the prior

    # Sweeps over all moves
    sweeps: int = 8  # in an attempt; a fit that still gains then is creeping, and better hopped from
    # In a sweep: all the moves of 500 unknowns, or a hundred of 1,500. Where it buys under one move for each unknown,
    # an attempt has one sweep; where it buys two, two; and so on.
    sweep_work: float = 2e12
    quiet_sweeps: int = 3  # in a row, at the noise: they gather the rival modes. Elsewhere one ends the attempt.
    screening_data: int = 12  # for each determined direction, at least, in the sample that moves are first tried on
    promising: float = 2.0  # nats that a move must gain there to be tried on all the data
    sweep_draws: int = 48  # more than a hop's, since only one of them descends
    sweep_steps: int = 25  # a few more than a hop's, since a sweep is after the last nats
    at_once: int = 6  # moves that are tried side by side from one point, which keeps the cores busy
    most_scanned: int = 10  # unknowns of a part, for each to be scanned alone
    settled: float = 3.0  # nats of gain that count for nothing
    close: float = 7.0  # nats within which a mode may still matter: a thousandth of the posterior
    apart: float = 0.5  # in z: closer modes are one
    back: float = 2.5  # standard deviations within which a descent has returned to its origin
    elsewhere: float = 3.5  # and within which a lone unknown would only slide back
    hopeless: float = 1000.0  # nats of shortfall that no descent has been seen to make up
    rivals: int = 4  # modes of the same parts and types that are kept
    penalty: float = 2.5  # about the evidence that an unknown costs, for telling when a descent is hopeless

    # Tracking
    tracking: bool = True
    tracked_wavelengths: float = 0.3  # of doubt about a length, half a wave in a cable; with less, other starts do
    lost: float = 1.5  # times the noise: a fit with such a residual is not worth hopping from, if it can be tracked
    lost_db: float = 1.0  # a smaller residual is a flaw of the model, and no wrong mode
    lost_stages: int = 2  # in a row that end with such a residual, after which tracking gives up
    fewest_tracked_stages: int = 5  # with fewer, the network is not electrically small on the first
    tracking_sweeps: int = 3  # on a stage; the next one goes on from there
    offers: int = 3  # linearised starts on a stage whose fit is short of the noise
    spare_offers: int = 5  # beyond each stage's first, on all stages together

    # Attempts
    attempts: tuple[int, int] = (5, 14)  # the fewest and the most before giving up
    attempt_work: float = 5e6  # attempts × data × unknowns, between those
    early_attempts: int = 3  # of so few, that are linearised starts: about every second one succeeds on a hard network
    chances: int = 2  # for the best line to hop in vain; others, and all where attempts are few, have one
    overdraft: float = 2.0  # times that work, at the most, for the fewest: 1,500 unknowns get a single attempt
    many_attempts: int = 14  # enough to spend the first on hopping, where there are types to choose
    few_attempts: int = 7  # too few for two lines that each hop twice in vain
    # Real appliances are seldom met to the noise. A search ends once the misfit is slight, or an attempt gains little.
    appliance_attempts: int = 3
    slight_db: float = 0.15
    little_gain: float = 0.05  # nats for each datum: a twentieth off the residual
    implausible_db: float = 0.5  # of "noise" that nothing confirms, beyond which the search goes on
    settling_rounds: tuple[int, int] = (12, 1)  # of inferring the noise and descending, without and with curves

    # Draws
    # Work, and the most anchors to buy with it; the better offer is taken.
    anchor_budgets: tuple[tuple[float, int], ...] = ((1e9, 800), (1e10, 250))
    fewest_anchors: int = 8
    fewest_draws: int = 160  # for a fair 95 % band
    step_dampings: tuple[float, ...] = (2.0, 32.0, 512.0)  # from an anchor to its draws, tried in turn
    unseen_power: float = (
        4.0  # over the noise's, that the directions which are left out of a basis may add to a residual
    )
    halvings: int = 5  # of those, after which an effect of second order has a millionth of its power
    draw_chords: int = 3
    most_missed: float = 0.5  # of what a draw should move the residuals by, in power
    dampings: tuple[float, ...] = (0.0, 1.0, 4.0, 16.0, 64.0)  # tried in turn, in priors' worth
    leap_height: float = 1000.0  # nats for each determined direction, from which a few steps lead back into the valley
    clash: float = 30.0  # nats above the best mode, beyond the weight of any few rivals: such a draw starts there anew
    draw_steps: int = 5  # after which a draw goes on only while it falls steeply
    draw_tolerance: float = 0.03  # nats for each determined direction, of which a draw lies half a nat from the mode
    flattest: float = 0.2  # the least curvature of heavy tails, against that of their reweighted squares
    stepped_draws: int = 128  # for the unknowns without a gradient; ten slots allow 36 patterns
    most_mixed: int = 12  # unknowns, up to which Metropolis steps mix quickly enough to make the draws exact
    mixing_steps: int = 15  # for each of them
    prior_every: int = 4  # so many of those propose from the prior, which may reach another mode

    def tolerance(self, wanted: float, unknowns: int) -> float:
        return max(wanted, self.crawl * (unknowns - self.many_unknowns))

    def affordable(self, work: float, data: int, unknowns: int) -> float:
        """How many moves that work buys."""
        return work / ((data + self.overhead) * (unknowns + 1) * (unknowns + self.solver_work))
