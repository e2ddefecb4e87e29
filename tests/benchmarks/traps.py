"""Bad starts: clicks on the balloons, the search for a trap, and the failure map."""

import argparse
import time

import numpy as np

from core.clustering.excess import STUCK
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.clustering.traps import find_trap
from core.evaluation.failure_map import MAPPED_ALGORITHMS, failure_map, starts_on_image
from core.images.reading import read_image
from resources import DEMONSTRATION, SAMPLES
from tests.bad_starts import SPREADS, clicks_on, judged_clicks, real_excesses
from tests.benchmarks.common import bsds_paths, large_paths, print_header, print_row
from tests.pictures import load
from tests.shared_data import DATA

TRIALS = 300
SHAPE = 32, 48
PLAYED_CELLS = 100


def percents(shares):
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def sample():
    balloons, rng = DEMONSTRATION.sample, np.random.default_rng(0)
    best, truth = segment_image(read_image(balloons.path), Settings(5)), load(balloons.truth)
    print_header("Object", *SPREADS)
    for label in range(balloons.k):
        cells = []
        for spread in SPREADS.values():
            trials = [clicks_on(truth == label, spread, rng) for _ in range(TRIALS)]
            cells.append(percents(np.mean([judged_clicks(best, one) for one in trials], axis=0)))
        print_row(label, *cells)


def traps_in(name, paths, settings):
    traps, seconds = [], []
    for path in paths:
        sampled = SampledImage.of(read_image(path), settings)
        began = time.perf_counter()
        traps.append(find_trap(sampled, settings))
        seconds.append(time.perf_counter() - began)
    real = [trap for trap in traps if trap.exists]
    counts = len(traps), len(real), sum(trap.on_image for trap in real)
    print_row(name, settings.k, *counts, f"{np.median(seconds):.2f}", f"{max(seconds):.2f}")


def search():
    find_trap(SampledImage.of(read_image(SAMPLES[0].path), Settings()), Settings())
    print_header("Images", "K", "Tried", "With a trap", "On the image", "Median, s", "Longest, s")
    for k in (5, 2, 3, 8, 16):
        traps_in("BSDS", bsds_paths(), Settings(k))
    traps_in("BSDS, `ab`", bsds_paths(), Settings(5, space="ab"))
    traps_in("BSDS, position 1", bsds_paths(), Settings(5, position=1))
    traps_in("The app's samples", [one.path for one in SAMPLES], Settings(5))
    traps_in("Blood cells", sorted(DATA.glob("wbc/*/*.bmp")), Settings(3))
    traps_in("Raw channels", sorted(DATA.glob("multichannel/*.tif*")), Settings(5))
    traps_in("6.6 to 24 MP", large_paths(), Settings(5))


def maps_of(name, paths):
    settings, rng = Settings(5), np.random.default_rng(0)
    shares, agreeing, firsts, lasts = [], [], [], []
    for path in paths:
        sampled, seconds = SampledImage.of(read_image(path), settings), []
        began = time.perf_counter()
        for shown in failure_map(sampled, settings, starts_on_image(sampled, 5), SHAPE):  # noqa: B007
            seconds.append(time.perf_counter() - began)
        firsts.append(seconds[0]), lasts.append(seconds[-1])
        shares.append([shown.stuck_share(name) for name in MAPPED_ALGORITHMS])
        cells = [shown.cell_at(*place) for place in rng.random((PLAYED_CELLS, 2))]
        played = real_excesses(sampled, settings, [shown.start(*cell) for cell in cells])
        mapped = np.array([[shown.excess[a][cell] for a in MAPPED_ALGORITHMS] for cell in cells])
        agreeing.append(np.mean((played >= STUCK) == (mapped >= STUCK), axis=0))
    rates = np.mean(shares, axis=0), np.mean(agreeing, axis=0), np.min(agreeing, axis=0)
    print_row(name, *map(percents, rates), f"{np.median(firsts):.2f}", f"{np.median(lasts):.1f}")


def maps():
    print_header("Images", "Stuck, %", "Played alike, %", "At worst", "First map, s", "Last, s")
    maps_of("BSDS", bsds_paths())
    maps_of("Balloons", [DEMONSTRATION.sample.path])
    maps_of("6.6 to 24 MP", large_paths())


def main():
    parts = {"sample": sample, "search": search, "map": maps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
