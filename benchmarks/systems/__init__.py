"""How each system is set up and measured. A file per system."""
