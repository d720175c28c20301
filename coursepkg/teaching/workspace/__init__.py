"""The learner's directory of lessons, and carrying their work into a new edition."""
