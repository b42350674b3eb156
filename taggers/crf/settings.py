"""The settings of the CRF. Only training reads them."""

from clintag.corpus.errors import ClintagError
from clintag.corpus.settings import Amount, PositiveCount, Share, settings
from clintag.features.handcrafted.template import Group, check_groups


@settings
class CrfSettings:
    features: tuple[Group, ...] = ("lexical", "affix", "shape", "pos", "position", "dictionary", "clusters")
    # The L1 and L2 penalties for each 100,000 tokens of training text, so that they suit any size of corpus.
    c1: Amount = 0.06
    c2: Amount = 0.3
    iterations: PositiveCount = 70
    threshold: Share = 0.35
    # Jain's run 2: words left outside any mention get their dictionary label.
    backoff: bool = False
    # Jain's system as it was published. It has no clusters, document context or threshold.
    published: bool = False

    def __post_init__(self) -> None:
        check_groups(self.features)
        if not self.features:
            raise ClintagError("Every feature group is switched off. Leave at least one on.")
        if self.backoff and "dictionary" not in self.features:
            raise ClintagError("The back-off needs the dictionary features. Leave them on, or drop --backoff.")
