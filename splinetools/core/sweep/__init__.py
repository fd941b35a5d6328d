"""Meshes made by carrying a profile along a path, and the placing of things along one."""
