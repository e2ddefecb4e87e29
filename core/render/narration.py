"""One plain sentence for each step of a run."""

from collections.abc import Sequence

import numpy as np

from core.base.wording import listed
from core.render.animation import Animation, RunState

PLAYING = "Pixels join their nearest prototype, and the prototypes move, in turn. Pause to step."

_UPDATES = {
    "kmeans": "each prototype moves to the mean of its own pixels",
    "weighted": "every pixel pulls on every prototype, and hardest on its nearest",
    "inverse": "every pixel pulls on every prototype, but faintly unless it is almost the nearest",
}
_JUMPS = {
    "swap": "Swap: one prototype jumps to a badly served color, because that lowers the error.",
    "fixed": "The prototypes move to where the project keeps them.",
}
_MOST_NAMED = 5


def step_sentence(animation: Animation, state: RunState) -> str:
    empty, step = np.flatnonzero(state.frame.counts == 0).tolist(), animation.next_step(state)
    if state.targets is None:
        has_ended = state.index == animation.run.iterations > 0
        lead = "Assign: each pixel joins its nearest prototype"
        if has_ended and state.frame.converged:
            lead = "Converged: the prototypes no longer move"
        elif has_ended:
            lead = "Stopped: the limit of iterations is reached"
        return (
            f"{lead}, and {_named(empty)} {_verb(empty, 'has', 'have')} no pixels."
            if empty
            else f"{lead}."
        )
    if step in _JUMPS:
        return _JUMPS[step]
    ending = ""
    if empty and step == "kmeans":
        ending = f", so {_named(empty)}, with none, {_verb(empty, 'stays', 'stay')}"
    elif empty:
        ending = f", so {_named(empty)}, with none, {_verb(empty, 'moves', 'move')} too"
    return f"Update: {_UPDATES[step]}{ending}."


def steps_sentence(states: Sequence[RunState]) -> str:
    """For several algorithms at once."""
    if any(state.targets is not None for state in states):
        return "Update: each prototype moves to the weighted mean of the pixels that pull on it."
    return "Assign: each pixel joins its nearest prototype."


def pull_sentence(animation: Animation, state: RunState, selected: Sequence[int]) -> str:
    """What the lit pixels are, while these prototypes are selected."""
    who = f"prototype{'s' * (len(selected) > 1)} {_named(selected)}"
    is_empty = not state.frame.counts[list(selected)].any()
    if animation.next_step(state) in ("weighted", "inverse"):
        though = ", though none belongs to it" * is_empty
        return f"The brighter a pixel, the harder it pulls on {who}{though}."
    if is_empty:
        return f"No pixel pulls on {who}, so K-Means cannot move {_verb(selected, 'it', 'them')}."
    return f"The lit pixels pull on {who}, all equally, and no others do."


def _named(prototypes: Sequence[int]) -> str:
    numbers = [str(index + 1) for index in prototypes]
    if len(numbers) > _MOST_NAMED:
        return f"{', '.join(numbers[:3])} and {len(numbers) - 3} more"
    return listed(numbers)


def _verb(prototypes: Sequence[int], one: str, several: str) -> str:
    return one if len(prototypes) == 1 else several
