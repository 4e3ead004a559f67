"""Which claims are spreading, and who doubts them?"""
