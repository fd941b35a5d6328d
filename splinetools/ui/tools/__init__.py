"""A module for each panel: its operators, what they take from the selection, and what it draws."""
