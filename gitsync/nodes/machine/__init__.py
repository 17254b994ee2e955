"""What the Machine Config Operator does: it generates MachineConfigs, merges them, and updates nodes."""
