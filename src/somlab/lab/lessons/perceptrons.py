"""Lessons on the perceptron, seen as geometry, in the manner of Project Neuron, and one on LVQ."""

from dataclasses import replace

from somlab.lab.lessons import perceptron_verdicts as verdicts
from somlab.lab.lessons.lesson import Lesson, Variant
from somlab.lab.scenario import Scenario

_IN_ORDER = Scenario("perceptron", "two-classes", order="sequential", steps=120)
_THROUGH_ORIGIN = replace(_IN_ORDER, data="six-points", steps=24, bias=False)
_OFF_CENTRE = replace(_IN_ORDER, data="off-centre", steps=240)
_DISCS = replace(_IN_ORDER, data="mirrored-discs", steps=200, bias=False, start="zeros", train=5, seed=77)
_XOR = replace(_IN_ORDER, data="xor", steps=60)
_LVQ = Scenario("lvq", "moons", "random", steps=600, units=8)

LESSONS = [
    Lesson(
        "perceptron-flow",
        "From inputs to an answer",
        "A perceptron multiplies each input by a weight, adds the products and a bias, and answers +1 if the sum is "
        "above zero and -1 if not. The bias is the weight of an extra input that is always 1. When the answer is "
        "wrong, each weight changes by its own input.",
        "The weights change only after a wrong answer, and in the end every answer is right.",
        replace(_IN_ORDER, data="six-points", steps=30),
        verdicts.separates,
        view="flow",
    ),
    Lesson(
        "perceptron-correction",
        "Two kinds of mistake",
        "The weights are a vector w, and the boundary is the line at right angles to it. If a sample of class +1 "
        "falls on the wrong side, it is added to w, which turns towards it. If a sample of class -1 does, it is "
        "subtracted, and w turns away.",
        "Both kinds of mistake occur, and each turns the line until the classes are separated.",
        _THROUGH_ORIGIN,
        verdicts.both_mistakes,
    ),
    Lesson(
        "perceptron-angle",
        "The sign is the cosine's",
        "w · x = |w| |x| cos(angle), and lengths are never negative. So the answer is +1 exactly when the sample is "
        "less than 90° from w, however long either is. Turn the axes so that w lies along the first, and the "
        "perceptron only asks whether a sample is to the right of the origin.",
        "In the end every sample of class +1 is within 90° of w, and no sample of class -1 is.",
        replace(_THROUGH_ORIGIN, data="two-classes", steps=90),
        verdicts.angles_decide,
        view="angle",
    ),
    Lesson(
        "perceptron-bias",
        "Why there is a bias",
        "Both classes lie in the same direction from the origin, so no line through the origin can separate them. The "
        "bias b frees the line, which then runs at |b| / |w| from the origin. Moving the origin to between the "
        "classes does the same.",
        "The line leaves the origin, and so comes to separate the classes.",
        _OFF_CENTRE,
        verdicts.bias_frees_the_line,
        [
            Variant(
                "No bias",
                "The line swings about the origin, and the mistakes never stop.",
                replace(_OFF_CENTRE, bias=False),
                verdicts.keeps_erring,
            ),
            Variant(
                "No bias, but the origin shifted",
                "With the origin between the classes, a line through it turns until it separates them.",
                replace(_OFF_CENTRE, data="re-centred", bias=False, start="random-weights"),
                verdicts.separates_through_the_origin,
            ),
        ],
    ),
    Lesson(
        "perceptron-batch",
        "Online and batch",
        "The online perceptron corrects each mistake at once. The batch perceptron holds its weights for a whole "
        "pass, sums the corrections, and applies them together. Each stops at the first line that makes no mistake, "
        "and there are many such lines.",
        "Both separate the classes, with different lines.",
        replace(_IN_ORDER, network="both-perceptrons", steps=360),
        verdicts.different_lines,
    ),
    Lesson(
        "perceptron-discs",
        "Margins and unseen samples",
        "Two equal discs lie equally far from a line, and that distance is the margin. From zero weights the "
        "perceptron makes at most (R / margin)² mistakes, where R is the length of the longest sample. Here it is "
        "trained on the first five of each class only, so its line can be right on those and wrong on the rest. "
        "This draw is unlucky: of the seeds from 1 to 50, that happens with 11; with one of each class, with 20.",
        "The training samples are separated within the bound, yet some of the unseen ones are wrong.",
        _DISCS,
        verdicts.within_bound(others_wrong=True),
        [
            Variant(
                "One of each class",
                "The line is right on its two samples, and wrong on some of the rest.",
                replace(_DISCS, train=1),
                verdicts.within_bound(others_wrong=True),
            ),
            Variant(
                "Fifty of each class",
                "The line ends in the gap, and is right on the unseen samples too.",
                replace(_DISCS, train=50, steps=600),
                verdicts.within_bound(others_wrong=False),
            ),
        ],
    ),
    Lesson(
        "perceptron-3d",
        "A plane in space",
        "With three inputs the boundary is a plane, and w stands upright on it. Nothing in the rule changes, here or "
        "with any number of inputs. Turn the picture until the plane is seen edge on.",
        "The plane tilts at each mistake until it has one class on each side.",
        replace(_IN_ORDER, data="cut-ball", steps=300),
        verdicts.separates,
    ),
    Lesson(
        "xor",
        "XOR: what one line cannot do",
        "Exclusive or is +1 when just one of two inputs is positive. No line separates those corners from the rest. "
        "The corrections cancel, so the weights come back to where they were, though mistakes go on. With the product "
        "x1 x2 as a third axis a plane separates the classes. So do two layers: one perceptron is taught 'or', one "
        "'not both', and a third to combine their answers.",
        "The weights go round the same cycle for ever, and some corner is always wrong.",
        _XOR,
        verdicts.cycles,
        [
            Variant(
                "x1 x2 as a third axis",
                "The product lifts one class above the other, and a plane slips between them.",
                replace(_XOR, data="xor-lifted"),
                verdicts.separates,
            ),
            Variant(
                "Two layers",
                "Two lines enclose the corners of class +1, and in the second layer one line is enough.",
                replace(_XOR, network="two-layers", start="random-weights"),
                verdicts.two_lines_enclose,
            ),
        ],
    ),
    Lesson(
        "lvq",
        "LVQ: neurons that know their class",
        "In learning vector quantization each neuron belongs to a class, and a sample gets the class of the nearest. "
        "The nearest neuron of the sample's own class is drawn towards it, and the nearest of the other is pushed "
        "away. Samples near the border count most, so the neurons go where they draw it best, not where samples are.",
        "The border bends round both arcs, until hardly a sample is on the wrong side.",
        _LVQ,
        verdicts.border_bends,
        [
            Variant(
                "One neuron a class",
                "Two neurons can only draw a straight border: it improves, but the tips of the arcs stay wrong.",
                replace(_LVQ, units=2),
                verdicts.border_stays_straight,
            )
        ],
        caption="Four neurons a class",
    ),
]
