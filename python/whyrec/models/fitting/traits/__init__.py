"""Attributes and context: a stage that follows any model's fit, with a validation of its own."""
