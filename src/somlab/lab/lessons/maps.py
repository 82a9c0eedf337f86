"""Lessons on networks whose neurons help one another, and on Sammon's mapping."""

from dataclasses import replace

from somlab.lab.lessons import map_verdicts as verdicts
from somlab.lab.lessons.competition import POOR_START
from somlab.lab.lessons.competition_verdicts import discs_hold
from somlab.lab.lessons.lesson import Lesson, Variant
from somlab.lab.scenario import Scenario

_SHEET = Scenario("kohonen", "square", steps=4000, rows=8, cols=8)
_ONLINE = Scenario("kohonen", "spiral", steps=1400)
_READ = Scenario("kohonen", "three-discs", steps=1000, rows=8, cols=8, last_radius=0.7, last_rate=0.05)
_NOISY = Scenario("kohonen", "noisy-curve", steps=600, rows=1, cols=20, radius=8, last_radius=0.01, last_rate=0.3)
_GROWING = Scenario("growing-gas", "ring-and-islands", steps=8000, units=50)
_SAMMON = Scenario("sammon", "bowl", "scattered", steps=60)

LESSONS = [
    Lesson(
        "kohonen",
        "A map unfolds",
        "Kohonen's map ties its units into a lattice, and the winner's neighbours on the lattice move with it. While "
        "the radius is wide, the whole sheet is pulled as one and untangles; as it narrows, each unit settles among "
        "its own samples. If the radius starts too small, far parts order themselves apart and a twist stays for good.",
        "The tangle gathers, unfolds, and spreads over the square with no line crossing another.",
        _SHEET,
        verdicts.unfolds,
        [
            Variant(
                "A chain",
                "The chain untangles, then winds through the square without crossing itself.",
                replace(_SHEET, rows=1, cols=40),
                verdicts.unfolds,
            ),
            Variant(
                "Too small a radius",
                "Two parts of the sheet order themselves apart, and meet in a twist. The purple one lies face down.",
                replace(_SHEET, radius=1.2, seed=1),
                verdicts.twists,
            ),
        ],
    ),
    Lesson(
        "community-map",
        "A map of sites and species",
        "The input layer has one value for each species, and a row of the table sets them. The output layer is a "
        "hexagonal map whose every unit is a virtual site, with abundances of its own. Five steps, after Giraudel and "
        "Lek, train it: start the units as random sites; pick a site; measure its distance to every unit; find the "
        "best match; move that unit and its neighbourhood towards the site. The error starts at 0, because the 12 "
        "units start as copies of the 12 sites, and rises because ordering the map pulls them off those sites. The "
        "counts are simulated.",
        "Sites with similar species end on the same or neighbouring units, and dissimilar sites far apart.",
        Scenario("kohonen", "community", steps=600, rows=3, cols=4, metric="braycurtis"),
        verdicts.keeps_similarity,
    ),
    Lesson(
        "batch-map",
        "Batch against online training",
        "Online training moves the map after every sample. Batch training holds it still while all the samples find "
        "their best units, and then puts every unit at the mean of the samples in its neighbourhood. It has no rate, "
        "and the order of the samples cannot matter. One iteration here is one pass, or epoch.",
        "In a few passes the tangle unfolds, and spreads over the spiral with no line crossing another.",
        replace(_ONLINE, network="batch-map", steps=12),
        verdicts.unfolds,
        [
            Variant(
                "Online",
                "Sample by sample, the map trembles its way to much the same shape, with no line crossing another.",
                _ONLINE,
                verdicts.unfolds,
            ),
            Variant(
                "Online, sorted samples",
                "The map is dragged along after the samples, and ends crumpled, with a far greater error.",
                replace(_ONLINE, order="sequential"),
                verdicts.is_dragged,
            ),
        ],
        caption="Batch",
    ),
    Lesson(
        "u-matrix",
        "Reading a U-matrix and planes",
        "With many variables the data cannot be drawn, but the map can. The U-matrix shades each unit by its mean "
        "distance to its neighbours: where the sheet is stretched across a gap in the data, it shows a purple ridge. "
        "A component plane shades each unit by its value of one variable, and so tells what sets a valley apart.",
        "Ridges rise where the sheet spans the gaps, and leave one valley for each disc.",
        _READ,
        verdicts.ridges_separate_groups,
        [
            Variant(
                "No groups",
                "The sheet spreads evenly, so the U-matrix has no ridge, and each plane is a smooth slope.",
                replace(_READ, data="square"),
                verdicts.has_no_ridge,
            ),
            Variant(
                "Five species",
                "Ridges separate the three habitats, and the planes show which fish live in each.",
                replace(_READ, data="habitats"),
                verdicts.ridges_separate_groups,
            ),
        ],
        view="planes",
        caption="Three discs",
    ),
    Lesson(
        "memorising",
        "A map with no neighbourhood memorises",
        "Ten samples stray at random from a smooth curve, and the chain has twenty units. Only the neighbourhood "
        "makes a unit average several samples. Without it each sample gets a unit of its own, noise and all, and the "
        "error on those samples says nothing. The hollow samples are never trained on: judge a map by them.",
        "As the radius vanishes the chain bends through every sample. Its error falls to 0, but not on the unseen.",
        _NOISY,
        verdicts.memorises,
        [
            Variant(
                "The radius stops at 1.6",
                "The chain runs smoothly between the samples, and its error on them is near that on the unseen.",
                replace(_NOISY, last_radius=1.6, last_rate=None),
                verdicts.generalises,
            ),
            Variant(
                "No radius at all",
                "Each unit starts as a copy of a sample and never moves. The error is 0, but the chain is a tangle.",
                replace(_NOISY, steps=40, radius=0, last_radius=0),
                verdicts.memorises_in_a_tangle,
            ),
        ],
        caption="The radius vanishes",
    ),
    Lesson(
        "neural-gas",
        "Neural gas fixes a poor start",
        "This is the poor start again, with five neurons in the right disc. In neural gas every neuron moves, by a "
        "share that falls with its rank in nearness, so the left disc draws on neurons that do not win there. As "
        "lambda shrinks, only the winner moves. The run is short, so the rate starts at 1 and lambda at 1: with a "
        "wider lambda and a lower rate, the middle ranks are left in the gap between the discs.",
        "No neuron is left stranded: each disc ends with three.",
        replace(POOR_START, network="neural-gas", rate=1.0, last_rate=0.05, radius=1.0, last_radius=0.1),
        discs_hold(3, 3),
        [
            Variant(
                "Hard competitive learning",
                "Only the winner moves, so five neurons stay in the right disc.",
                POOR_START,
                discs_hold(1, 5),
            ),
            Variant(
                "A wider lambda and a lower rate",
                "Each disc ends with two neurons, and two are left in the gap between them.",
                replace(POOR_START, network="neural-gas"),
                discs_hold(2, 2, stranded=2),
            ),
        ],
    ),
    Lesson(
        "growing-gas",
        "A net that grows into the data's shape",
        "Growing neural gas starts with two neurons. Every hundred steps it adds one where the error is greatest. An "
        "edge joins two neurons that were the best two for some sample, and is dropped when that stops happening, so "
        "edges last only where there are data.",
        "The net breaks into three pieces, one for the ring and one for each island.",
        _GROWING,
        verdicts.finds_the_shape,
        [
            Variant(
                "A spiral",
                "The edges across the gaps are dropped, and one chain follows the spiral.",
                replace(_GROWING, data="spiral", steps=12000, units=70),
                verdicts.finds_the_shape,
            )
        ],
    ),
    Lesson(
        "sammon",
        "Flattening space",
        "Sammon's mapping looks for places in the plane whose distances match those in space. The stress measures "
        "the mismatch, and counts an error in a short distance most. Applied to a map's codebook, with the lattice "
        "drawn in, it shows a fold as lines that cross.",
        "The stress falls at every step, as the scattered points sort themselves into the bowl seen from above.",
        _SAMMON,
        verdicts.stress_falls,
        [
            Variant(
                "The codebook of a folded map",
                "The stress falls to almost zero, yet lines still cross: the fold is in the map itself.",
                replace(_SAMMON, data="folded-map"),
                verdicts.shows_a_fold,
            )
        ],
    ),
]
