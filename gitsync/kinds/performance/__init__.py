"""The PerformanceProfile kind."""
