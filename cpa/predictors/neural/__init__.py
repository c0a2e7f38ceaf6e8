"""Gradient training: its base class and loop, devices, and the encoders and layers that models share."""
