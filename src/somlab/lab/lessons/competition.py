"""Lessons on competition. The first eight are VisualNnet's (Hummel 2001), as published for its 2026 port."""

from dataclasses import replace

from somlab.lab.lessons import competition_verdicts as verdicts
from somlab.lab.lessons.lesson import Lesson, Variant
from somlab.lab.scenario import Scenario

_HCL_INTRO = Scenario("hcl", "pair", "one-neuron", steps=40)
POOR_START = Scenario("hcl", "two-discs", "lopsided", steps=600)
_GOOD_START = replace(POOR_START, start="balanced")
_HCL_ORDER = Scenario("hcl", "ring", "near-and-far", steps=360, order="sequential")
_DOT_ORDER = Scenario("dot", "ring", "opposed", steps=360, order="sequential")
_FOUR_REGIONS = Scenario("hcl", "four-discs", "unit-square", steps=800, units=4)
_FAR_START = Scenario("hcl", "unequal", "circle", steps=400, units=8)
_SETTLES = "The jumps shrink, and the neuron comes to rest between the two samples."
_ONE_AND_FIVE = "One neuron takes the whole left disc, while five share the right."
_THREE_EACH = "Each disc ends with three neurons, and all of them win."
_RING_SHARED = "Both neurons win from early on, and each takes about half of the samples."

LESSONS = [
    Lesson(
        "hcl-intro",
        "One neuron, two samples",
        "In hard competitive learning the neuron nearest to a sample moves part of the way towards it. The part is the "
        "rate, which falls from 1 to 0. At first the neuron jumps right onto each sample and forgets the other; as the "
        "rate falls, it holds an average of more and more of them. After the first step the error stays flat, because "
        "anywhere on the line between two samples the mean distance to them is half of their gap.",
        _SETTLES,
        _HCL_INTRO,
        verdicts.settles_between,
        [
            Variant(
                "100 steps",
                "The rate falls more slowly, so the jumps take longer to shrink.",
                replace(_HCL_INTRO, steps=100),
                verdicts.jumps_for_longer,
            ),
            Variant("Taking turns", _SETTLES, replace(_HCL_INTRO, order="sequential"), verdicts.settles_between),
        ],
        caption="Random order",
        opening=2,  # the published run picks the same sample in 11 of its first 12 steps, so little moves
    ),
    Lesson(
        "dot-intro",
        "Un-learning: a neuron that is a direction",
        "In the dot-product SOM a neuron is a direction. The winner adds the sample, scaled by the rate, to its own "
        "vector, and is brought back to length 1. While the scaled sample is the longer of the two, the neuron "
        "un-learns: it ends nearer in angle to the sample than to where it pointed before.",
        "The neuron un-learns while the rate is high, then turns less and less, and ends between the two samples.",
        Scenario("dot", "pair", "one-vector", steps=40),
        verdicts.points_between,
    ),
    Lesson(
        "poor-start",
        "A poor start is never fixed",
        "The two discs hold equally many samples, but five neurons start in the right one. Only a winner moves, and "
        "the single neuron on the left is nearest to every sample there, so none of the five is ever drawn across.",
        _ONE_AND_FIVE,
        POOR_START,
        verdicts.discs_hold(1, 5),
        [Variant("A good start", _THREE_EACH, _GOOD_START, verdicts.discs_hold(3, 3))],
    ),
    Lesson(
        "good-start",
        "A good start",
        "The same samples and the same rule, but three neurons start near each disc. Each keeps to its disc and takes "
        "a part of it. What this network finds depends on where it starts.",
        _THREE_EACH,
        _GOOD_START,
        verdicts.discs_hold(3, 3),
        [Variant("A poor start", _ONE_AND_FIVE, POOR_START, verdicts.discs_hold(1, 5))],
    ),
    Lesson(
        "hcl-order",
        "The order of the samples matters",
        "The samples come in order round a ring, so each lies next to the one before. The neuron that won the last is "
        "therefore nearest to the next, and is led round and round. In random order the far neuron soon meets a sample "
        "on its own side, and the two share the ring.",
        "One neuron wins every step and ends near the centre, where there are no samples; the other never moves.",
        _HCL_ORDER,
        verdicts.one_wins_all,
        [Variant("Random order", _RING_SHARED, replace(_HCL_ORDER, order="random"), verdicts.ring_shared)],
    ),
    Lesson(
        "dot-order",
        "Order matters to directions too",
        "The first winner is brought to length 1 and is led round the ring. The other neuron still has its starting "
        "length of 0.5, which halves its dot products, so it cannot win while the first is within 60° of the sample. "
        "The effect lasts for 77% of the run: by step 277 the rate is so low that the first lags by more than 60°. "
        "Give the second length 1 beforehand and the two share the ring.",
        "One neuron wins every step until late in the run.",
        _DOT_ORDER,
        verdicts.second_waits,
        [
            Variant("Random order", _RING_SHARED, replace(_DOT_ORDER, order="random"), verdicts.ring_shared),
            Variant(
                "The second of length 1",
                _RING_SHARED,
                replace(_DOT_ORDER, start="opposed-normalised"),
                verdicts.ring_shared,
            ),
        ],
    ),
    Lesson(
        "four-regions",
        "Four neurons find four clusters",
        "Four neurons start at random and move in long jumps, so each is soon caught by a disc of its own. The plane "
        "is then cut into four regions, one for each winner. It is likely but not certain: of the seeds from 1 to 50, "
        "seed 8 alone leaves a disc without a neuron.",
        "Each disc ends with a neuron near its centre.",
        _FOUR_REGIONS,
        verdicts.every_disc_served,
        [
            Variant(
                "An unlucky seed",
                "One neuron ends between two discs, and neither has one of its own.",
                replace(_FOUR_REGIONS, seed=8),
                verdicts.one_between_two_discs,
            )
        ],
    ),
    Lesson(
        "two-views",
        "Two networks, two views of the same data",
        "Six discs lie along two rays from the origin, and both networks see the same samples in the same order. "
        "Distance tells all six apart. The dot product of a neuron of length 1 sees only direction, so to it there are "
        "two groups. Neither is wrong: the measure of similarity decides what a cluster is.",
        "Competitive learning puts a neuron in each disc, and the dot-product SOM points one along each ray.",
        Scenario("both", "two-triples", "two-rays", "two-vectors", steps=900),
        verdicts.discs_and_rays,
    ),
    Lesson(
        "dead-neurons",
        "Dead neurons",
        "Eight neurons start on a circle round the data. The first to win move in among the samples, and are then "
        "nearer to all of them than the rest are. A neuron that never wins never moves, so it is dead: it stands for "
        "nothing. Two fixes are to start each neuron on a sample, and to let the losers learn too.",
        "Half of the neurons never win, and end where they began.",
        _FAR_START,
        verdicts.half_never_win,
        [
            Variant(
                "Start on samples",
                "Every neuron wins, and the error ends lower.",
                replace(_FAR_START, start="samples"),
                verdicts.all_win,
            ),
            Variant(
                "Neural gas",
                "The losers move too, so all are drawn in and come to win.",
                replace(_FAR_START, network="neural-gas"),
                verdicts.all_win,
            ),
        ],
    ),
]
