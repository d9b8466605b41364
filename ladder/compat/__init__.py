"""What keeps earlier releases working: old import paths, and models and folders of format 1."""
