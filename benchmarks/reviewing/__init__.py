"""What `review` finds. docs/review.md has the figures."""
