"""All that knows the older file formats. It is applied when a file or folder is opened."""
