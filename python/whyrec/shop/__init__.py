"""A model at work on a site: placements, the record of what they showed, and what that earned."""
