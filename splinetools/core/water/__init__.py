"""What water needs worked out once for each edit: nodes only look it up."""
