"""Classes that are taught by example, and told apart by color and neighborhood."""
