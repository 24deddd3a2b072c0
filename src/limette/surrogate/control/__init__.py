"""The control variate, which speeds up the fit where a design offers closed forms."""
