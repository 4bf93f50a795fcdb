"""A model at work on a site: placements, the record of what they showed, and what that earned.

A `Lineup` is one reading of the project file. It gives a person a `Slot`, which is a placement in one variant, and
`pages.fill` makes its list. The `Recorder` stores each `Page` in the background. `ledger.settle` then follows the
store's events, asks `attribution` what each has earned, and adds that to the totals. `results` reads those totals,
and has `statistics` compare an experiment's variants.
"""
