"""The tools. They work on the objects that they are given and never read the selection."""
