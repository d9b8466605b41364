"""What the stages measure of a trained model."""
