"""Gradient training: its base class and loop, devices, and the encoders and layers that models share."""

import os

# On the CPU, torch keeps 1,024 compiled convolutions, by shape. Our batches seldom repeat a shape, so those caches
# would only grow with every step of video.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
