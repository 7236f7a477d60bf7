"""Settings, frame types, camera geometry, the definition of risk, and safe files."""
