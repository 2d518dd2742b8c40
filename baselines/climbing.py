"""Start at the most probable leaf and climb until the node's probability reaches a threshold.

Goren, Galil and El-Yaniv, "Hierarchical Selective Classification", NeurIPS 2024.
"""

from lam import Climb


class Climbing(Climb):
    name = "climbing"
    label = "Climbing"
    summary = "Climbs from the most probable leaf until the node is probable enough."
