"""Pictures of results. Reach them through each result's ``plot`` method."""
