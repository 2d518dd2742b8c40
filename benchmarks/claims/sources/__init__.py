"""The claims, with one file for each source. Each is defined there and nowhere else."""

from benchmarks.claims.claim import Claim
from benchmarks.claims.sources import cvar_slides, lam_paper

CLAIMS = [
    each
    for source in (lam_paper, cvar_slides)
    for each in vars(source).values()
    if isinstance(each, Claim)
]
