"""Entropies, bounds, the certificate, and checks of the paper's statements."""
