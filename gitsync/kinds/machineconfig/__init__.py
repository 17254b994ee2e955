"""The MachineConfig kind."""
