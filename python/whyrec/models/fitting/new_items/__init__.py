"""Scores for unrated items, from their facts and vectors, on the scale of a model that can't judge them itself."""
