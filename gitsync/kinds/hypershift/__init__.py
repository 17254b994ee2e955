"""NodePools, and the ConfigMaps that carry their tuning and machine config."""
