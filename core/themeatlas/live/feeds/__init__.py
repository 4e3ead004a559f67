"""Where live posts come from: folders, growing files and services."""
