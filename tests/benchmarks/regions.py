"""Smoothing, texture, cutting out and teaching, each beside its peer. It needs a display."""

from tests.benchmarks import brush, cut_out, smoothing, teaching, texture

if __name__ == "__main__":
    for benchmark in (smoothing, texture, cut_out, teaching, brush):
        benchmark.main()
