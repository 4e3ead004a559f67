"""Where and when topics occur, and what single posts and their authors are like."""
