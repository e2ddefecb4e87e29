"""Everything that decides how an image is clustered."""

from dataclasses import dataclass, replace
from typing import Literal

from core.base.checks import require_choice, require_range
from core.errors import UserError
from core.features.color_spaces import SPACES
from core.features.denoise import FILTERS
from core.features.noise import Noise
from core.features.placement import Placement

MAX_K = 128
MAX_POSITION = 100
MAX_POWER = 16
MIN_TEXTURE, MAX_TEXTURE = 2, 256
MAX_ITERATIONS = 100_000
BY_HAND = "hand"
TRAP = "trap"

ALGORITHMS = {
    "robust": "Robust",
    "kmeans": "K-Means",
    "weighted": "Weighted K-Means",
    "inverse": "Inverse Weighted K-Means",
}
SHORT_TITLES = {name: title.removesuffix(" K-Means") for name, title in ALGORITHMS.items()}
STARTS = {
    "kmeans++": "k-means++",
    "random": "Random pixels",
    "corner": "Top left corner",
    "corners": "Four corners",
    "center": "Center",
    "far": "Far from every color",
    TRAP: "A trap for K-Means",
}


@dataclass(frozen=True)
class Settings:
    k: int = 4
    algorithm: str = "robust"
    space: str = "lab"
    position: float = 0.0
    start: str = "kmeans++"
    placed: tuple[Placement, ...] = ()
    """The first prototypes: all K of them by hand, otherwise just the locked ones."""
    seed: int = 0
    max_iter: int = 300
    tol: float = 0.001
    power: int = 4
    """The p of Inverse Weighted K-Means."""
    noise: Noise | None = None
    denoise: str = "off"
    texture: Literal["off", "auto"] | float = "off"
    """The size, in pixels, over which texture is judged."""

    def __post_init__(self) -> None:
        by_hand = self.start == BY_HAND
        require_range("K", self.k, len(self.placed) or int(not by_hand), MAX_K)
        if by_hand and self.k != len(self.placed):
            raise UserError(f"K is {self.k}, but {len(self.placed)} prototypes are placed.")
        require_choice("The algorithm", self.algorithm, ALGORITHMS)
        require_choice("The color space", self.space, SPACES)
        require_choice("The start", self.start, [*STARTS, BY_HAND])
        require_choice("The filter", self.denoise, FILTERS)
        require_range("The position weight", self.position, 0, MAX_POSITION)
        if not isinstance(self.texture, str):
            require_range("The texture size", self.texture, MIN_TEXTURE, MAX_TEXTURE)
        require_range("The seed", self.seed, 0, 2**31 - 1)
        require_range("The iteration limit", self.max_iter, 0, MAX_ITERATIONS)
        require_range("The tolerance", self.tol, 0, 1)
        require_range("The power", self.power, 1, MAX_POWER)

    def by_hand(self, placed: tuple[Placement, ...]) -> "Settings":
        return replace(self, start=BY_HAND, placed=placed, k=len(placed))

    def with_start(self, start: str, k: int | None = None) -> "Settings":
        """An automatic start, which keeps only the locked prototypes."""
        k = k or self.k or Settings.k
        locked = tuple(placement for placement in self.placed if placement.locked)
        return replace(self, start=start, k=k, placed=locked[:k])

    def with_k(self, k: int) -> "Settings":
        """Another K. A start by hand fixes K, so it gives way to the default start."""
        if k == self.k:
            return self
        return self.with_start(Settings.start if self.start == BY_HAND else self.start, k)
