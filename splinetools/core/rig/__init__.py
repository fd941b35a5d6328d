"""Gaze and two-bone IK: their formulas, and what can be read from a skeleton at rest."""
