"""What is to be learned: scales, targets, their ladder decomposition, and distributions."""
