"""Files: netCDF results, models, and users' tables."""
