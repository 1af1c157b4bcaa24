"""DVC: set it up in a project, and run its pipeline."""
