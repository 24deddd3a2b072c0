"""Kernels, the laws of masks, and the designs that draw samples from them."""
