"""What the Node Tuning Operator generates from a PerformanceProfile."""
