"""Show me the posts."""
