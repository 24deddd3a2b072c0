"""A slow or paid function of one input, as a model. Start at `model.py`, then `service.py`."""
