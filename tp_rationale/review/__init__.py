"""What a person should look at next, and the files in which they correct it."""
