"""From points to stored records: what is missing, in what batches, on which cores."""
