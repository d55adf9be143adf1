"""Learners that score from the descriptions of concepts with a pretrained model, and their distillation."""
