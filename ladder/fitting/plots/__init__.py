"""The plots of a fit, and the style that every figure shares."""
