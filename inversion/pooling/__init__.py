"""One fit for a whole stretch of road, in which stations share what they have in common."""
