"""Settings, recipes, commands and rebuilding. The engine knows no tool by name."""
