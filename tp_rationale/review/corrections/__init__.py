"""What people send back from a review: the files, and how they change a dataset."""
