"""Other regressors, fitted to a run's samples for comparison."""
