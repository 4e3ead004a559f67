"""Posts that keep arriving: feeds, replay and alerts."""
