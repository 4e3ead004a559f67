"""What users have open and what they keep: desks, background jobs and projects."""
