"""The parts of the decoder: a reader for each format, and the steps from its samples to sRGB."""

import logging
import warnings

# Faults reach the user as one message of ours. The libraries are silenced here, once, because
# doing it around each file is not thread-safe.
logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)
logging.getLogger("tifffile").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module=r"(PIL|imagecodecs|tifffile)\b")
