"""Subtopics, their diversity over time, and the stories that they link up into."""
