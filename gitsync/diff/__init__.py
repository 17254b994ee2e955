"""What differs between Git and a cluster, and what is wrong with it. Values in, values out."""
