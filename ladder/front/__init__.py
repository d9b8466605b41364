"""What users call: the command line, `train` and the scikit-learn estimator."""
