"""Layer families, the model, the presets, training and evaluation."""
