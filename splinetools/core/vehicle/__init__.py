"""Vehicles: how they track a path, stand on their tyres and ride on their springs."""
